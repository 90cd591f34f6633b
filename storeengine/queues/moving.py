"""Moving messages to another queue: hide, copy, delete. A crash on the way may double one, and loses none."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias
from uuid import NAMESPACE_OID, uuid5

from storeengine.leader.coordinator import Caller
from storeengine.leader.cuts.closure import Staging
from storeengine.nodes.records import Change
from storeengine.queues.bins import Bin, Storage
from storeengine.queues.fifo.rows import group_of
from storeengine.queues.rows import Letter, Sighting, State, Tables

HIDDEN_MS = 10_000
"""How long a message is kept from others while it is copied."""
GROUP_BYTES = 1 << 20

_STORED, _REMOVED = 1, 2

Deliver: TypeAlias = Callable[[Sequence[Letter]], Awaitable[None]]
"""Stores letters in the other queue."""


@dataclass(slots=True)
class Redrive:
    """Which messages are to leave a dead-letter queue, and then what came of it."""

    limit: int
    to: str | None = None
    only_from: str | None = None
    before_ms: int | None = None
    """Leaves those that were sent later."""
    renames: bool = False
    moved: int = 0
    hidden: int = 0
    stranded: int = 0
    """Those with no queue to go to."""
    missed_bins: int = 0

    def afresh(self, letter: Letter, now_ms: int) -> Letter:
        """Its age and receives start again, or it would expire or be given up on again at once."""
        new_id, first_id = letter.id, letter.first_id
        if self.renames:
            # Derived, so that a copy which a crash leaves behind gets the same.
            new_id, first_id = str(uuid5(NAMESPACE_OID, letter.id)), first_id or letter.id
        return Letter(new_id, letter.content, now_ms, sequence=letter.sequence, first_id=first_id)


async def move(
    storage: Storage,
    source: Bin,
    caller: Caller,
    letters: Mapping[Sighting, Letter],
    deliver: Deliver,
) -> int:
    """Move those of the messages that are still as they were seen. Returns their number."""
    seen = {one.key: one for one in letters}

    # In a FIFO queue, nothing may overtake one that stays. Elsewhere, no two keys share a group.
    staying: set[bytes] = set()

    def hide(key: bytes, state: State) -> State:
        if state != seen[key].state or group_of(key) in staying:
            staying.add(group_of(key))
            return state
        return state._replace(visible_at_ms=storage.options.now_ms() + HIDDEN_MS)

    renewed = storage.coordinator.renewed
    if hidden := list((await source.revise(renewed(caller), list(seen), hide, list(letters))).changed):
        await deliver([letters[seen[key]] for key in hidden])
        await source.remove(renewed(caller), hidden)
    return len(hidden)


def stagings_of(storage_ids: Iterable[int]) -> dict[int, Staging]:
    """For a cut: if it holds a message's removal from one of these queues, it must hold its copy too."""
    return {Tables.of(storage_id).letters: _stage for storage_id in storage_ids}


def _stage(change: Change) -> tuple[str, int] | None:
    if not (value := change.value or change.old_value):
        return None
    letter = Letter.decode(value)
    return letter.first_id or letter.id, _STORED if change.value else _REMOVED


def in_groups(sightings: Sequence[Sighting]) -> list[list[Sighting]]:
    """Groups whose letters are few enough bytes for one read or one entry."""
    groups: list[list[Sighting]] = []
    room = 0
    for one in sightings:
        if one.state.letter_bytes > room:
            groups.append([])
            room = GROUP_BYTES
        groups[-1].append(one)
        room -= one.state.letter_bytes
    return groups
