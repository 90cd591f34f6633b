"""Puts to one range that arrive together share a log entry, which costs little more than one of them alone.

The first of them writes for all. Whatever keeps the entry from being made, each then tries by itself, so no
request is refused for another's sake.
"""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TypeAlias

from storeengine.errors import OutcomeUnknownError, RequestError
from storeengine.leader.coordinator import Caller, Coordinator
from storeengine.leader.intents import intent_row
from storeengine.nodes import tracing
from storeengine.nodes.records import Row, RowId, SchemaVersion, Writes

MAX_ROWS = 32
MAX_VALUE_BYTES = 32 << 10
"""A larger put gains nothing by sharing."""

Replaced: TypeAlias = dict[RowId, Row | None]


@dataclass(slots=True)
class _Entry:
    deadline: float
    rows: list[RowId]
    writes: Writes
    riders: list[asyncio.Future[Replaced]] = field(default_factory=list)


class SharedPuts:
    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self._open: dict[Hashable, _Entry] = {}

    async def put(
        self, caller: Caller, range_id: int, schema: SchemaVersion, row: RowId, writes: Writes
    ) -> Replaced:
        """The rows that the entry replaced. If there are none, nothing was written: put the row alone."""
        if tracing.current() or len(writes[row] or b"") > MAX_VALUE_BYTES:
            return {}
        # A request pinned to one side of a split must not ride along with one from the other.
        key = caller.pinned and caller.zone, range_id, schema
        entry = self._open.get(key)
        if entry is not None:
            if row in entry.writes or len(entry.rows) >= MAX_ROWS or caller.deadline < entry.deadline:
                return {}
            entry.rows.append(row)
            entry.writes |= writes
            entry.riders.append(asyncio.get_running_loop().create_future())
            return await entry.riders[-1]
        entry = self._open[key] = _Entry(caller.deadline, [row], dict(writes))
        outcome: Replaced | OutcomeUnknownError = {}
        try:
            try:
                await asyncio.sleep(0)
            finally:
                del self._open[key]
            if not entry.riders:
                return {}
            outcome = OutcomeUnknownError(f"The write to range {range_id} may or may not have happened.")
            outcome = await self._write(caller, range_id, schema, entry)
            return outcome
        except OutcomeUnknownError as error:
            outcome = error
            raise
        finally:
            _tell(entry.riders, outcome)

    async def _write(self, caller: Caller, range_id: int, schema: SchemaVersion, entry: _Entry) -> Replaced:
        try:
            found = await self._coordinator.write(
                caller, range_id, schema, entry.writes, [*map(intent_row, entry.rows)]
            )
        except OutcomeUnknownError:
            raise
        except RequestError:
            return {}
        intents, old_rows = found[: len(entry.rows)], found[len(entry.rows) :]
        return {} if any(intents) else dict(zip(entry.writes, old_rows, strict=True))


def _tell(riders: list[asyncio.Future[Replaced]], outcome: Replaced | OutcomeUnknownError) -> None:
    for rider in riders:
        if rider.done():
            continue
        if isinstance(outcome, OutcomeUnknownError):
            rider.set_exception(outcome)
        else:
            rider.set_result(outcome)
