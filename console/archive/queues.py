"""Queues into an archive and out of it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from console.archive.parts import Messages, Part, QueueHead, Withdrawal
from console.archive.patience import patiently
from console.cluster.client import ClusterClient
from console.queues import entries
from console.queues.models import QueueEntry
from storeengine.errors import StaleSchemaError
from storeengine.nodes.records import SchemaVersion, Span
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
        )
        for queue in entries.load()
        if not queue.name.startswith(scratch)
    ]


def contents(queues: Sequence[QueueHead], range_count: int) -> Iterator[Part]:
    """A message that moves is found if the queue that it leaves is read before the one that it joins.

    Messages move into dead-letter queues and out of them, so those are read both first and last: first
    up a chain of them, and last down it.
    """
    targets = {queue.name: policy.queue for queue in queues if (policy := queue.settings.dead_letters)}
    names = set(targets.values())
    dead_letter_queues = [queue for queue in queues if queue.name in names]
    dead_letter_queues.sort(key=lambda queue: _chain_length(queue.name, targets))
    for head in dead_letter_queues:
        with suppress(StaleSchemaError):
            yield from _messages(head, range_count, early=True)
    for head in [*(queue for queue in queues if queue.name not in names), *reversed(dead_letter_queues)]:
        try:
            yield from _messages(head, range_count, early=False)
        except StaleSchemaError:
            # If it was only purged, the queue stays, with the messages that were read before.
            if not any(_moment(one.created_at) == head.created_at for one in entries.load(head.name)):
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
        name=head.name,
        settings=head.settings.to_document(),
        tags=json.dumps(head.tags),
        created_at=head.created_at,
        modified_at=head.modified_at,
    )


def _moment(unix_s: float) -> datetime:
    return datetime.fromtimestamp(unix_s, UTC)


def _chain_length(name: str, targets: Mapping[str, str]) -> int:
    """How many queues a message of this one may pass through. They may form a circle."""
    passed = set()
    while name not in passed:
        passed.add(name)
        name = targets.get(name, name)
    return len(passed)


def _messages(head: QueueHead, range_count: int, *, early: bool) -> Iterator[Messages]:
    for place, range_id in enumerate(ranges_of(head.id, range_count)):
        span: Span | None = Span.piece(Tables.of(head.id).letters)._replace(max_rows=_PIECE_MESSAGES)
        while span is not None:
            messages, span = patiently(_read, head.id, range_id, span)
            if messages:
                yield Messages(head.id, place, messages, early)


async def _read(
    cluster: ClusterClient, storage_id: int, range_id: int, span: Span
) -> tuple[list[tuple[bytes, bytes, bytes]], Span | None]:
    coordinator, schema = cluster.coordinator, SchemaVersion(storage_id, 1)
    (letters,) = await coordinator.read(coordinator.caller(), range_id, schema, [span], consistent=True)
    if not letters:
        return [], None
    spans = [Span(Tables.of(storage_id).states, letter.key) for letter in letters]
    states = await coordinator.read(coordinator.caller(), range_id, schema, spans, consistent=True)
    # A letter without a state was deleted between the two reads.
    messages = [
        (letter.key, state[0].value, letter.value)
        for letter, state in zip(letters, states, strict=True)
        if state
    ]
    return messages, span.past(letters[-1].key) if span.is_cut_short(letters) else None
