"""Read-modify-write of one row by many requests at once.

Within a process they queue rather than race: all that are waiting are applied in order to one read, and go
out as one entry. So a hot counter gets faster per update as it gets hotter.
"""

import asyncio
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from storeengine.errors import OutcomeUnknownError, TransactionConflictError, UnavailableError
from storeengine.leader.coordinator import Caller
from storeengine.leader.intents import Intents, intent_row
from storeengine.nodes import tracing
from storeengine.nodes.records import Row, RowId, SchemaVersion, Writes

MAX_BATCH_CHANGES = 256
MAX_BATCH_BYTES = 4 << 20


class Revise(Protocol):
    def __call__(self, value: bytes | None, number: int, /, *beside: bytes | None) -> Writes:
        """The writes for the current values of a row and of those beside it. Only its last run counts.

        The number differs between the changes that share an entry, for the keys of their sequenced rows.
        """


@dataclass(slots=True)
class _Waiter:
    caller: Caller
    revise: Revise
    done: asyncio.Future[None]
    error: Exception | None = None
    traces: tracing.Traces = field(default_factory=tracing.current)


class RowQueues:
    def __init__(self, intents: Intents) -> None:
        self._intents = intents
        self._queues: dict[Hashable, list[_Waiter]] = {}
        self._workers: set[asyncio.Task[None]] = set()

    async def change(
        self, caller: Caller, range_id: int, schema: SchemaVersion, row: RowId, revise: Revise, *beside: RowId
    ) -> None:
        """Write what `revise` gives, or raise what it raised."""
        waiter = _Waiter(caller, revise, asyncio.get_running_loop().create_future())
        # A request pinned to one side of a split must not ride along with one from the other.
        key = caller.pinned and caller.zone, schema, row
        if key not in self._queues:
            self._queues[key] = []
            worker = asyncio.create_task(self._drain(key, range_id, schema, (row, *beside)))
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
        self._queues[key].append(waiter)
        await waiter.done

    async def _drain(
        self, key: Hashable, range_id: int, schema: SchemaVersion, rows: Sequence[RowId]
    ) -> None:
        queue = self._queues[key]
        try:
            while queue:
                served = await self._apply(queue[:MAX_BATCH_CHANGES], range_id, schema, rows)
                del queue[: len(served)]
                for waiter in served:
                    if waiter.done.cancelled():
                        continue
                    if waiter.error is None:
                        waiter.done.set_result(None)
                    else:
                        waiter.done.set_exception(waiter.error)
        finally:
            del self._queues[key]

    async def _apply(
        self, batch: list[_Waiter], range_id: int, schema: SchemaVersion, rows: Sequence[RowId]
    ) -> list[_Waiter]:
        """Serve as many from the start of the batch as fit in an entry, and return those."""
        tracing.work_for(waiter.traces for waiter in batch)
        served = batch
        intent: Row | None = None

        def decide(found: list[Row | None]) -> Writes:
            nonlocal served, intent
            *current, intent = found
            if intent is not None:
                return {}
            served, writes = _revise_in_turn(batch, rows, [one.value if one else None for one in current])
            return writes

        caller = batch[-1].caller
        try:
            while True:
                await self._intents.coordinator.update(
                    caller, range_id, schema, [*rows, intent_row(rows[0])], decide
                )
                if intent is None:
                    break
                if await self._intents.settle(caller, range_id, [intent]):
                    raise TransactionConflictError
        except Exception as error:
            for waiter in served:
                # A refusal that rests on unconfirmed values is no answer, but it wrote nothing.
                refused = waiter.error is not None and isinstance(error, OutcomeUnknownError)
                waiter.error = UnavailableError(f"Range {range_id} did not answer.") if refused else error
        return served


def _revise_in_turn(
    batch: list[_Waiter], rows: Sequence[RowId], values: list[bytes | None]
) -> tuple[list[_Waiter], Writes]:
    writes: Writes = {}
    other_bytes = 0
    for number, waiter in enumerate(batch):
        if other_bytes >= MAX_BATCH_BYTES:
            return batch[:number], writes
        try:
            own, waiter.error = waiter.revise(values[0], number, *values[1:]), None
        except Exception as error:
            waiter.error = error
            continue
        writes |= own
        values = [own.get(row, value) for row, value in zip(rows, values, strict=True)]
        other_bytes += sum(len(written) for to, written in own.items() if written and to != rows[0])
    return batch, writes
