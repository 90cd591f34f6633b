"""Reads and writes of rows that a transaction may be holding."""

from collections.abc import Callable, Sequence

from storeengine.errors import TransactionConflictError
from storeengine.items.keys import prefix_end
from storeengine.leader.coordinator import Caller
from storeengine.leader.intents import Intents, intent_row
from storeengine.leader.row_queue import RowQueues
from storeengine.leader.shared_puts import SharedPuts
from storeengine.nodes.records import END_OF_KEYS, INTENT_TABLE, Row, RowId, SchemaVersion, Span, Writes
from storeengine.ring.tokens import PREFIX_BYTES


class ItemRows:
    def __init__(self, intents: Intents) -> None:
        self._intents = intents
        self._coordinator = intents.coordinator
        self._shared = SharedPuts(intents.coordinator)
        self.change = RowQueues(intents).change

    async def put(
        self, caller: Caller, range_id: int, schema: SchemaVersion, row: RowId, writes: Writes
    ) -> bytes | None:
        """Write a row whatever it holds, and return what that was. `writes` starts with that row."""
        if replaced := await self._shared.put(caller, range_id, schema, row, writes):
            return old.value if (old := replaced[row]) else None
        while True:
            intent, old, *_ = await self._coordinator.write(
                caller, range_id, schema, writes, [intent_row(row)]
            )
            if intent is None:
                return old.value if old else None
            if await self._intents.settle(caller, range_id, [intent]):
                raise TransactionConflictError

    async def change_several(
        self,
        caller: Caller,
        range_id: int,
        schema: SchemaVersion,
        rows: Sequence[RowId],
        revise: Callable[[list[bytes | None]], Writes],
        beside: Sequence[RowId] = (),
    ) -> None:
        """Write what `revise` makes of the rows' values, as one entry. Only its last run counts.

        The values of the rows `beside`, which no transaction holds by themselves, follow the others.
        """
        intents: list[Row] = []
        read = [*rows, *beside]

        def decide(found: list[Row | None]) -> Writes:
            intents[:] = filter(None, found[len(read) :])
            return {} if intents else revise([row.value if row else None for row in found[: len(read)]])

        while True:
            await self._coordinator.update(caller, range_id, schema, [*read, *map(intent_row, rows)], decide)
            if not intents:
                return
            if await self._intents.settle(caller, range_id, intents):
                raise TransactionConflictError

    async def read(
        self, caller: Caller, range_id: int, schema: SchemaVersion, span: Span, *, consistent: bool
    ) -> list[Row]:
        """A span of the table that `schema` names, or of one of its indexes."""
        read = self._coordinator.read
        if not consistent:
            return (await read(caller, range_id, schema, [span], consistent=False))[0]
        held = intents_over(schema.table_id, span)
        rows, intents = await read(caller, range_id, schema, [span, held], consistent=True)
        if not intents:
            return rows
        await self._intents.settle(caller, range_id, intents)
        if held.high is not None and held.is_cut_short(intents):
            await self._intents.settle_span(caller, range_id, held.past(intents[-1].key))
        # Any intent that is there now was pending or unmade during this call, so the row under it was
        # current during this call too.
        return (await read(caller, range_id, schema, [span], consistent=True))[0]


def intents_over(table_id: int, span: Span) -> Span:
    """The intents on a span's row, or in all the partitions that it touches."""
    if span.high is None:
        return Span(*intent_row(RowId(table_id, span.low)))
    bounds = span.low[:PREFIX_BYTES], prefix_end(span.high[:PREFIX_BYTES]) or END_OF_KEYS
    return Span.piece(INTENT_TABLE, *(intent_row(RowId(table_id, bound)).key for bound in bounds))
