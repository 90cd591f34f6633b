"""A transaction's hold on an item, with all that it will write there if it commits. This is a stored format.

Eventual reads, index feeds and streams never see an intent. Writes and consistent reads ask its decision
record, and resolve it unless that is pending.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec

from storeengine.leader.coordinator import RETRY_S, Caller, Coordinator, all_of
from storeengine.leader.decisions import OVERDUE_S, Attempt, Decisions, Verdict, writes_no_item
from storeengine.leader.schemas import is_deleted, schema_row
from storeengine.nodes.records import ANY_SCHEMA, INTENT_TABLE, Row, RowId, SequencedRow, Span, Writes


@dataclass(frozen=True, slots=True)
class Intent:
    attempt: Attempt
    changes: list[tuple[int, bytes, bool, bytes | None]]

    @classmethod
    def of(cls, attempt: Attempt, writes: Writes) -> Self:
        return cls(attempt, [(*row, isinstance(row, SequencedRow), value) for row, value in writes.items()])

    @property
    def writes(self) -> Writes:
        return {
            (SequencedRow if is_sequenced else RowId)(table_id, key): value
            for table_id, key, is_sequenced, value in self.changes
        }

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, row: Row) -> Self:
        return msgspec.msgpack.decode(row.value, type=cls)


def intent_row(item: RowId) -> RowId:
    return RowId(INTENT_TABLE, item.table_id.to_bytes(8) + item.key)


def intents_of(table_id: int) -> Span:
    return Span.piece(INTENT_TABLE, table_id.to_bytes(8), (table_id + 1).to_bytes(8))


class Intents:
    def __init__(self, coordinator: Coordinator, decisions: Decisions) -> None:
        self.coordinator = coordinator
        self.decisions = decisions

    async def settle(self, caller: Caller, range_id: int, rows: Sequence[Row]) -> set[bytes]:
        """Resolve those of these intents that are decided. Returns the keys of the others."""
        by_attempt: defaultdict[Attempt, dict[RowId, Intent]] = defaultdict(dict)
        for row in rows:
            intent = Intent.decode(row)
            by_attempt[intent.attempt][RowId(INTENT_TABLE, row.key)] = intent
        pending: set[bytes] = set()

        async def settle_one(attempt: Attempt, intents: dict[RowId, Intent]) -> None:
            verdict = await self.decisions.verdict(caller, attempt)
            if verdict is Verdict.PENDING:
                pending.update(row.key for row in intents)
            else:
                await self.resolve(caller, range_id, intents, verdict)

        await all_of(map(settle_one, by_attempt, by_attempt.values()))
        return pending

    async def settle_span(self, caller: Caller, range_id: int, span: Span) -> bool:
        """Resolve every decided intent in a span of the intents. Returns whether any is pending."""
        pieces = self.coordinator.pieces(caller, range_id, ANY_SCHEMA, span, consistent=True)
        return any([await self.settle(caller, range_id, rows) async for rows in pieces])

    async def outwait(self, range_id: int, span: Span) -> None:
        """Return once the intents that are now in a span have been resolved."""
        caller = self.coordinator.caller(timeout_s=3 * OVERDUE_S)
        async for rows in self.coordinator.pieces(caller, range_id, ANY_SCHEMA, span, consistent=True):
            while pending := await self.settle(caller, range_id, rows):
                rows = [row for row in rows if row.key in pending]
                await asyncio.sleep(RETRY_S)

    async def resolve(
        self, caller: Caller, range_id: int, intents: dict[RowId, Intent], verdict: Verdict
    ) -> None:
        """Remove those of one attempt's intents that are still there, applying them if it committed."""
        table_ids = sorted({table_id for intent in intents.values() for table_id, *_ in intent.changes})
        rows = [*intents, *map(schema_row, table_ids)]

        def decide(found: list[Row | None]) -> Writes:
            # Rows of what has been deleted are cleared outside the log, so no entry may touch them.
            schemas = zip(table_ids, found[len(intents) :], strict=True)
            deleted = {table_id for table_id, schema in schemas if is_deleted(schema)}
            writes: Writes = {}
            for (row, intent), held in zip(intents.items(), found, strict=False):
                # Its time may have changed since it was read.
                if held is not None and (final := Intent.decode(held)).attempt == intent.attempt:
                    writes[row] = None
                    if verdict is Verdict.COMMITTED:
                        writes |= {
                            to: value for to, value in final.writes.items() if to.table_id not in deleted
                        }
            return writes

        with writes_no_item():
            await self.coordinator.update(caller, range_id, ANY_SCHEMA, rows, decide)
