"""Reading rows of several ranges as they all were at one moment, without locking them.

Two consistent rounds that meet no intent and see every row unchanged show the state between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from storeengine import traces
from storeengine.errors import TransactionCancelledError, TransactionConflictError
from storeengine.leader.coordinator import Caller, all_of
from storeengine.leader.intents import Intents, intent_row
from storeengine.leader.transactions import Group, Place, group_places
from storeengine.nodes.calls import FetchChanges
from storeengine.nodes.records import Outcome, Row, RowId, Span

MAX_ROUNDS = 5


@dataclass(frozen=True, slots=True)
class _Sight:
    """One round's view of one group. Rows go by their number among the places."""

    position: int
    rows: dict[int, Row | None]
    held: set[int]
    """The rows that had an intent."""
    is_pending: bool


async def read_together(intents: Intents, caller: Caller, places: Sequence[Place]) -> list[bytes | None]:
    """Raises TransactionCancelledError if a transaction holds a row, or if rows keep changing."""
    groups = group_places(places)
    earlier: list[_Sight] = []
    unsure: set[int] = set()
    for _ in range(MAX_ROUNDS):
        sights = await all_of(map(partial(_look, intents, caller), groups, groups.values()))
        if held := set().union(*(sight.held for sight in sights)):
            unsure, earlier = held, []
            if any(sight.is_pending for sight in sights):
                break
            continue
        if earlier:
            compare = partial(_changed, intents, caller)
            unsure = set().union(*await all_of(map(compare, groups, groups.values(), earlier, sights)))
        if len(groups) == 1 or (earlier and not unsure):
            rows = {number: row for sight in sights for number, row in sight.rows.items()}
            return [row.value if row else None for _, row in sorted(rows.items())]
        earlier = sights
    raise TransactionCancelledError(
        [TransactionConflictError() if number in unsure else None for number in range(len(places))]
    )


async def _look(intents: Intents, caller: Caller, group: Group, items: dict[int, RowId]) -> _Sight:
    range_id, schema = group
    spans = [Span(*row) for row in (*items.values(), *map(intent_row, items.values()))]
    reply = await intents.coordinator.read_latest(caller, range_id, schema, spans)
    traces.note_replica(*caller.served_by)
    found = [span[0] if span else None for span in reply.spans]
    held = {number: intent for number, intent in zip(items, found[len(items) :], strict=True) if intent}
    pending = await intents.settle(caller, range_id, list(held.values()))
    return _Sight(reply.state.last.position, dict(zip(items, found, strict=False)), set(held), bool(pending))


async def _changed(
    intents: Intents, caller: Caller, group: Group, items: dict[int, RowId], first: _Sight, second: _Sight
) -> set[int]:
    changed = {number for number in items if first.rows[number] != second.rows[number]}
    absent = {items[number].key: number for number, row in second.rows.items() if row is None}
    if changed or not absent or first.position == second.position:
        return changed
    # An absent row has no version to show that it came and went. The log does.
    range_id, schema = group
    reply = await intents.coordinator.ask_any(
        caller,
        range_id,
        lambda committed: FetchChanges(range_id, committed, first.position, [schema.table_id], list(absent)),
    )
    if reply.outcome is not Outcome.OK or reply.through < second.position:
        return set(absent.values())
    return {absent[change.key] for change in reply.changes if change.key}
