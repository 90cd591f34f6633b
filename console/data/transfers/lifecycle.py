"""What users do to transfers. Each step locks the row, and leaves the work to a job."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from console.common.files.errors import FileError, size_in_words
from console.data.searches.search import Search
from console.data.tables import directory
from console.data.transfers import chunks
from console.data.transfers.formats.writing import FORMATS
from console.data.transfers.models import ENDED, KEPT_FOR, WORKING, State, Transfer
from console.data.transfers.tasks import run_transfers
from console.data.transfers.watch import printable
from storeengine import authors
from storeengine.errors import ResourceInUseError, ResourceNotFoundError
from storeengine.operations.history.window import checked_us

MAX_FILE_BYTES = 1 << 30


def find(transfer_id: int, *, locked: bool = False) -> Transfer:
    found = Transfer.objects.filter(id=transfer_id)
    transfer = (found.select_for_update() if locked else found).first()
    if transfer is None:
        raise ResourceNotFoundError(f"There is no transfer {transfer_id}. It may have expired.")
    return transfer


def begin_import(
    table: str, filename: str, size_bytes: int, pieces: Iterable[bytes], choices: dict[str, Any]
) -> Transfer:
    """`pieces` are the file, or its first part."""
    if size_bytes > MAX_FILE_BYTES:
        raise FileError(
            f"The file is larger than the limit of {size_in_words(MAX_FILE_BYTES)}. Gzip or split it."
        )
    with transaction.atomic():
        transfer = _create(Transfer.Kind.IMPORT, table, State.UPLOADING, filename, size_bytes=size_bytes)
        _choose(transfer, choices)
        return add_part(transfer.id, 0, pieces)


def add_part(transfer_id: int, offset: int, pieces: Iterable[bytes]) -> Transfer:
    with _step(transfer_id, "take a part", State.UPLOADING) as transfer:
        if offset != (stored := chunks.stored_bytes(transfer.id)):
            raise ResourceInUseError(f"The next part starts at offset {stored}, not {offset}.")
        end = chunks.append(transfer.id, offset, pieces)
        if end > transfer.size_bytes:
            raise FileError(f"The file was said to have {transfer.size_bytes} bytes, and has more.")
        transfer.change(state=State.CHECKING if end == transfer.size_bytes else State.UPLOADING)
    return transfer


def check_again(transfer_id: int, choices: dict[str, Any]) -> Transfer:
    with _step(transfer_id, "be checked again", State.READY, State.UNREADABLE) as transfer:
        _choose(transfer, choices)
        transfer.change(state=State.CHECKING, error="", preview="", notes=[], rows_total=None, deaths=0)
    return transfer


def start(transfer_id: int, overwrite: bool | None) -> Transfer:
    with _step(transfer_id, "be started", State.READY) as transfer:
        transfer.change(state=State.RUNNING, overwrite=transfer.overwrite if overwrite is None else overwrite)
    return transfer


def begin_export(
    table: str, format_name: str, gzip: bool, at: float | None = None, search: Search | None = None
) -> Transfer:
    """`at` is the moment to export, in Unix seconds."""
    stem, as_of = f"{table}-{search.operation.lower()}" if search else table, None
    if at is not None:
        as_of = datetime.fromtimestamp(checked_us(directory.identify(table), at) / 1e6, UTC)
        stem = f"{stem}-{as_of:%Y%m%dT%H%M%SZ}"
    filename = f"{stem}.{FORMATS[format_name].extension}{'.gz' if gzip else ''}"
    choices = {"format": format_name, "gzip": gzip, "search": json.dumps(asdict(search)) if search else ""}
    transfer = _create(Transfer.Kind.EXPORT, table, State.RUNNING, filename, as_of=as_of, **choices)
    _queue(transfer)
    return transfer


def cancel(transfer_id: int) -> Transfer:
    with _step(transfer_id, "be cancelled", *(state for state in State if state not in ENDED)) as transfer:
        if transfer.is_held:
            transfer.change(state=State.CANCELLING)
        else:
            end(transfer, State.CANCELLED)
    return transfer


def delete(transfer_id: int) -> None:
    with _step(transfer_id, "be deleted", *(state for state in State if state not in WORKING)) as transfer:
        transfer.delete()


def end(transfer: Transfer, state: State, error: str = "") -> None:
    transfer.change(state=state, error=printable(error), waiting="")
    if (transfer.kind, state) != (Transfer.Kind.EXPORT, State.DONE):
        transfer.chunks.all().delete()


def expire() -> None:
    Transfer.everywhere.filter(updated_at__lt=timezone.now() - KEPT_FOR).exclude(state__in=WORKING).delete()


def _create(kind: str, table: str, state: State, filename: str, **fields: Any) -> Transfer:
    found = directory.identify(table)
    return Transfer.objects.create(
        kind=kind,
        table=table,
        table_uuid=found.uuid,
        table_resets=found.resets,
        state=state,
        filename=printable(filename),
        user=authors.current().user,
        **fields,
    )


def _choose(transfer: Transfer, choices: dict[str, Any]) -> None:
    options = dict(choices)
    overwrite, starts = options.pop("overwrite", transfer.overwrite), options.pop("start", False)
    transfer.change(options=options, overwrite=overwrite, starts_unasked=starts)


@contextmanager
def _step(transfer_id: int, action: str, *states: State) -> Iterator[Transfer]:
    with transaction.atomic():
        transfer = find(transfer_id, locked=True)
        if transfer.state not in states:
            raise ResourceInUseError(f"This {transfer.kind} is {transfer.state}, so it cannot {action}.")
        yield transfer
        _queue(transfer)


def _queue(transfer: Transfer) -> None:
    """If the message is lost, the schedule finds the transfer."""
    if transfer.state in WORKING:
        transaction.on_commit(run_transfers.send)
