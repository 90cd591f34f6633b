"""The items that a preview has counted, kept by range, and those that were left out."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from msgspec import msgpack

from console.data.bulk.models import BulkEdit, Omission, Piece
from console.data.transfers.watch import CancelledError, printable
from storeengine.items.types import Item
from storeengine.operations.bulk.edits import Target
from storeengine.operations.bulk.steps import STEP_ITEMS
from storeengine.operations.storage.tallies import Miss

_PIECE_ITEMS = 10 * STEP_ITEMS
_PIECE_BYTES = 256 << 10


@contextmanager
def held(edit: BulkEdit, *states: str) -> Iterator[None]:
    """A transaction in which its figures are current, and it stays in one of these states."""
    with transaction.atomic():
        try:
            edit.refresh_from_db(
                fields=["positions", "written", "skipped", "failed", "write_units"],
                from_queryset=BulkEdit.objects.filter(state__in=states).select_for_update(),
            )
        except BulkEdit.DoesNotExist:
            raise CancelledError from None
        yield


def omit(edit: BulkEdit, missed: list[tuple[Item, Miss]]) -> dict[str, int]:
    """Lists them, and gives the counts that the edit then has."""
    Omission.objects.bulk_create(
        Omission(
            edit=edit,
            key_json=json.dumps(key),
            outcome="skipped" if miss.is_skipped else "failed",
            reason=printable(miss.reason),
        )
        for key, miss in missed
    )
    skipped = sum(miss.is_skipped for _, miss in missed)
    return {"skipped": edit.skipped + skipped, "failed": edit.failed + len(missed) - skipped}


class PlanWriter:
    def __init__(self, edit: BulkEdit, range_count: int) -> None:
        self.sizes = [0] * range_count
        self.size_bytes = 0
        self._edit = edit
        self._unsaved: list[list[Target]] = [[] for _ in range(range_count)]
        self._unsaved_bytes = [0] * range_count

    def add(self, range_id: int, target: Target) -> None:
        self.sizes[range_id] += 1
        self._unsaved[range_id].append(target)
        self._unsaved_bytes[range_id] += len(target.restored or b"")

    def save(self, *, is_last: bool) -> None:
        pieces = []
        for range_id, targets in enumerate(self._unsaved):
            is_full = len(targets) >= _PIECE_ITEMS or self._unsaved_bytes[range_id] >= _PIECE_BYTES
            if targets and (is_full or is_last):
                start, encoded = self.sizes[range_id] - len(targets), msgpack.encode(targets)
                pieces.append(Piece(edit=self._edit, range_id=range_id, start=start, targets=encoded))
                self._unsaved[range_id], self._unsaved_bytes[range_id] = [], 0
                self.size_bytes += len(encoded)
        Piece.objects.bulk_create(pieces)


class PlanReader:
    def __init__(self, edit: BulkEdit) -> None:
        self._edit = edit
        self._read: dict[int, tuple[int, list[Target]]] = {}

    def targets(self, range_id: int, position: int) -> list[Target]:
        """From this one to the end of its piece."""
        start, targets = self._read.get(range_id, (0, []))
        if not start <= position < start + len(targets):
            piece = self._edit.pieces.filter(range_id=range_id, start__lte=position).order_by("start").last()
            if piece is None:
                raise CancelledError
            start, targets = piece.start, msgpack.decode(piece.targets, type=list[Target])
            self._read[range_id] = start, targets
        return targets[position - start :]
