"""Queues into an archive and out of it."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from console.archive.parts import Messages, Part, QueueHead, Withdrawal
from console.archive.retries import patiently
from console.cluster.catalog.queues import entries
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.client.parts import ClusterClient
from storeengine import regions
from storeengine.errors import StaleSchemaError
from storeengine.leader.cuts.service import Cut
from storeengine.nodes.records import RowId, SchemaVersion, Span, Writes
from storeengine.queues.bins import QueueOptions, Storage
from storeengine.queues.definitions import is_fifo
from storeengine.queues.fifo.bins import FifoStorage
from storeengine.queues.fifo.rows import SENT, TAIL, FifoTables
from storeengine.queues.rows import Letter, State, Tables, ranges_of

LAST_SERIAL = len(Tables._fields) + len(FifoTables._fields) - 1

_PIECE_MESSAGES = 500


def heads(scratch: tuple[str, ...]) -> list[QueueHead]:
    """A head's id is that of the queue's storage."""
    return [
        QueueHead(
            queue.storage_id,
            queue.name,
            queue.settings,
            dict(queue.tags),
            _moment(queue.created_at),
            _moment(queue.modified_at),
            queue.region,
        )
        for queue in entries.in_sandbox()
        if not queue.name.startswith(scratch)
    ]


def contents(head: QueueHead, cut: Cut) -> Iterator[Part]:
    try:
        for place, range_id in enumerate(ranges_of(head.id, len(cut.points))):
            span: Span | None = Span.piece(Tables.of(head.id).letters)._replace(max_rows=_PIECE_MESSAGES)
            while span is not None:
                messages, span = patiently(_read, cut, head.id, range_id, span)
                if messages:
                    yield Messages(head.id, place, messages, early=False)
        if is_fifo(head.name):
            yield from _memos(head, cut)
    except StaleSchemaError:
        # If it was only purged, the queue stays, with the messages that were read before.
        with regions.entered(head.region):
            found = entries.load(head.name)
        if not any(_moment(one.created_at) == head.created_at for one in found):
            yield Withdrawal(head.id)


async def write(cluster: ClusterClient, name: str, storage_id: int, part: Messages) -> None:
    bins = (FifoStorage if is_fifo(name) else Storage)(cluster.coordinator, storage_id, QueueOptions()).bins
    target, caller = bins[part.place % len(bins)], cluster.coordinator.caller
    if part.memos:
        memos: Writes = {RowId(FifoTables.of(storage_id).memos, key): value for key, value in part.memos}
        await cluster.coordinator.write(caller(), target.range_id, SchemaVersion(storage_id, 1), memos)
        return
    states = {key: State.decode(state) for key, state, _ in part.messages}
    # Adding one again would leave it with two slots.
    present = set((await target.revise(caller(), list(states), lambda _, state: state)).present)
    missing = [
        (key, Letter.decode(letter), states[key].visible_at_ms)
        for key, _, letter in part.messages
        if key not in present
    ]
    if missing:
        await target.add(caller(), missing)
    if received := [key for key, state in states.items() if state.receives]:
        await target.revise(caller(), received, lambda key, _: states[key])


def publish(head: QueueHead, storage_id: int) -> None:
    QueueEntry.objects.create(
        id=storage_id,
        storage_id=storage_id,
        region=head.region,
        name=head.name,
        settings=head.settings.to_document(),
        tags=json.dumps(head.tags),
        created_at=head.created_at,
        modified_at=head.modified_at,
    )


def _memos(head: QueueHead, cut: Cut) -> Iterator[Messages]:
    """Its other rows follow from its messages, or are of no use without the old receipt handles."""
    range_id = ranges_of(head.id, len(cut.points))[0]
    span: Span | None = Span.piece(FifoTables.of(head.id).memos, SENT, TAIL)._replace(
        max_rows=_PIECE_MESSAGES
    )
    while span is not None:
        rows, span = patiently(_read_rows, cut, range_id, span)
        if rows:
            yield Messages(head.id, 0, [], early=False, memos=list(rows.items()))


async def _read_rows(
    cluster: ClusterClient, cut: Cut, range_id: int, span: Span
) -> tuple[dict[bytes, bytes], Span | None]:
    return await cluster.cuts.read(cut, range_id, span)


def _moment(unix_s: float) -> datetime:
    return datetime.fromtimestamp(unix_s, UTC)


async def _read(
    cluster: ClusterClient, cut: Cut, storage_id: int, range_id: int, span: Span
) -> tuple[list[tuple[bytes, bytes, bytes]], Span | None]:
    read = cluster.cuts.read
    letters, rest = await read(cut, range_id, span)
    # A message's rows change in one entry, and a state is the smaller, so these begin with the same keys.
    states, _ = await read(cut, range_id, span._replace(table_id=Tables.of(storage_id).states))
    return [(key, states[key], letter) for key, letter in letters.items()], rest
