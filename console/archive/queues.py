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
from storeengine.nodes.records import Span
from storeengine.queues.bins import QueueOptions, Storage
from storeengine.queues.rows import Letter, State, Tables, ranges_of

LAST_SERIAL = len(Tables._fields) - 1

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
    except StaleSchemaError:
        # If it was only purged, the queue stays, with the messages that were read before.
        with regions.entered(head.region):
            found = entries.load(head.name)
        if not any(_moment(one.created_at) == head.created_at for one in found):
            yield Withdrawal(head.id)


async def write(cluster: ClusterClient, storage_id: int, part: Messages) -> None:
    bins = Storage(cluster.coordinator, storage_id, QueueOptions()).bins
    target, caller = bins[part.place % len(bins)], cluster.coordinator.caller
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
