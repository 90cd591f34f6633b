"""Writing rows of several ranges atomically, by two-phase commit.

The attempt that made the decision record puts an intent on every item, and commits only if it saw them all
acknowledged. It resends nothing. Whatever it leaves behind, readers, writers and the engine loop resolve.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TypeAlias

from msgspec import Struct

from storeengine.errors import (
    RequestError,
    TransactionCancelledError,
    TransactionConflictError,
    UnavailableError,
)
from storeengine.leader import timing
from storeengine.leader.coordinator import Caller, all_of
from storeengine.leader.decisions import Attempt, Verdict, writes_no_item
from storeengine.leader.intents import Intent, Intents, intent_row
from storeengine.leader.row_queue import Revise
from storeengine.nodes.records import ANY_SCHEMA, Row, RowId, SchemaVersion, Writes
from storeengine.nodes.series import TimedRow

RESOLVE_TIMEOUT_S = 1.0

Group: TypeAlias = tuple[int, SchemaVersion]
"""A range and a table: what one call to a node can cover."""


class Place(Struct, frozen=True):
    range_id: int
    schema: SchemaVersion
    row: RowId
    beside: tuple[RowId, ...] = ()
    """Further rows of its range that a write depends on. Its intent holds those that only it may change."""
    series: RowId | None = None
    """The table and name of the series that has the row's changes, if there is one."""


def group_places(places: Iterable[Place]) -> dict[Group, dict[int, RowId]]:
    """Each group's rows, by their number among the places."""
    groups: defaultdict[Group, dict[int, RowId]] = defaultdict(dict)
    for number, place in enumerate(places):
        groups[place.range_id, place.schema][number] = place.row
    return groups


class Transaction:
    """One attempt. Each of `revisions` belongs to the place with the same number."""

    def __init__(
        self, intents: Intents, attempt: Attempt, places: Sequence[Place], revisions: Sequence[Revise]
    ) -> None:
        self._intents = intents
        self._coordinator = intents.coordinator
        self._attempt = attempt
        self._groups = group_places(places)
        self._places = places
        self._revisions = revisions
        self._causes: list[RequestError | None] = [None] * len(places)
        self._prepared: dict[Group, dict[RowId, Intent]] = {}
        self._writes: dict[RowId, Writes] = {}
        """By intent, as its revision gave them."""
        self._at_us = int(intents.decisions.clock() * 1e6)

    async def run(self, caller: Caller, request_digest: bytes) -> bool:
        """Returns False, having done nothing, if the attempt's key shows that this was committed before."""
        decisions = self._intents.decisions
        if not await decisions.begin(caller, self._attempt, request_digest):
            return False
        try:
            with writes_no_item():
                await all_of(self._prepare(caller, group) for group in self._groups)
                if any(self._causes):
                    raise TransactionCancelledError(self._causes)
                await self._find_time(caller)
        except RequestError:
            # Nobody else can commit this attempt, so it has aborted whether or not the record says so yet.
            tidier = self._coordinator.renewed(caller, RESOLVE_TIMEOUT_S)
            await asyncio.gather(self._abort(tidier), self._resolve(tidier, Verdict.ABORTED))
            raise
        verdict = await decisions.decide(caller, self._attempt, Verdict.COMMITTED)
        await self._resolve(self._coordinator.renewed(caller, RESOLVE_TIMEOUT_S), verdict)
        if verdict is not Verdict.COMMITTED:
            raise UnavailableError("The transaction took too long, and was aborted.")
        return True

    async def _prepare(self, caller: Caller, group: Group) -> None:
        """Put intents on all of a group's items, or on none and note why."""
        range_id, schema = group
        items = self._groups[group]
        beside = list(dict.fromkeys(row for number in items for row in self._places[number].beside))
        rows = [*beside, *items.values(), *map(intent_row, items.values())]
        others: list[Row] = []

        def decide(found: list[Row | None]) -> Writes:
            values = {row: one.value if one else None for row, one in zip(beside, found, strict=False)}
            found = found[len(beside) :]
            others[:] = filter(None, found[len(items) :])
            intents = {}
            for (number, row), current, other in zip(items.items(), found, found[len(items) :], strict=False):
                try:
                    if other is not None:
                        raise TransactionConflictError
                    its_beside = map(values.__getitem__, self._places[number].beside)
                    writes = self._revisions[number](current.value if current else None, number, *its_beside)
                    self._writes[intent_row(row)] = writes
                    intents[intent_row(row)] = self._intent(intent_row(row))
                    self._causes[number] = None
                except RequestError as error:
                    self._causes[number] = error
            self._prepared[group] = intents if len(intents) == len(items) else {}
            return {row: intent.encode() for row, intent in self._prepared[group].items()}

        while True:
            await self._coordinator.update(caller, range_id, schema, rows, decide)
            if not others or len(await self._intents.settle(caller, range_id, others)) == len(others):
                return

    def _intent(self, row: RowId) -> Intent:
        return Intent.of(self._attempt, timing.at_time(self._writes[row], self._at_us))

    async def _find_time(self, caller: Caller) -> None:
        written = [
            group
            for group, intents in self._prepared.items()
            if any(isinstance(row, TimedRow) for one in intents for row in self._writes[one])
        ]
        if not written:
            return
        held: defaultdict[int, list[RowId]] = defaultdict(list)
        for place in self._places:
            if place.series:
                held[place.range_id].append(place.series)
        free = await all_of(timing.first_free_us(self._coordinator, caller, *one) for one in held.items())
        if max(free) > self._at_us:
            self._at_us = max(free)
            await all_of(self._prepare_again(caller, group) for group in written)

    async def _prepare_again(self, caller: Caller, group: Group) -> None:
        rows = list(self._prepared[group])

        def decide(found: list[Row | None]) -> Writes:
            # An intent that is gone was aborted, and then the commit fails.
            return {
                row: self._intent(row).encode()
                for row, held in zip(rows, found, strict=True)
                if held is not None and Intent.decode(held).attempt == self._attempt
            }

        await self._coordinator.update(caller, group[0], ANY_SCHEMA, rows, decide)

    async def _abort(self, caller: Caller) -> None:
        with suppress(RequestError):
            await self._intents.decisions.decide(caller, self._attempt, Verdict.ABORTED)

    async def _resolve(self, caller: Caller, verdict: Verdict) -> None:
        with suppress(RequestError):
            await all_of(
                self._intents.resolve(caller, range_id, intents, verdict)
                for (range_id, _), intents in self._prepared.items()
                if intents
            )
