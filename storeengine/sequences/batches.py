"""Granting a batch of claims in one log entry, which holds the counter and the receipts.

The entry is conditional on all that was read. So if one whose outcome is unknown lands, a retry finds its
receipt; and if the retry comes first, the old entry can no longer land.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from storeengine.errors import RequestError
from storeengine.items.schema import Table
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.operations.metering.meter import Meter
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.storage.store import ItemStore
from storeengine.sequences import records
from storeengine.sequences.allotting import Allotment, Block, Claim
from storeengine.sequences.table import check_definition

Outcome: TypeAlias = Block | RequestError


@dataclass(frozen=True, slots=True)
class BatchSpec:
    name: str
    claims: Sequence[Claim]
    table_name: str = records.TABLE

    def plan(self, table: Table) -> "BatchPlan":
        check_definition(table.definition)
        return BatchPlan(table, self.name, self.claims)


@dataclass(frozen=True, slots=True)
class BatchPlan:
    table: Table
    name: str
    claims: Sequence[Claim]

    async def run(self, store: ItemStore, meter: Meter) -> list[Outcome]:
        """Each claim's block or refusal."""
        wanted = list({claim.idempotency_key for claim in self.claims if claim.idempotency_key is not None})
        named = [records.counter_key(self.name), *(records.receipt_key(self.name, key) for key in wanted)]
        keys = [exact_key(self.table.definition.keys, key) for key in named]
        outcomes: list[Outcome] = []

        def decide(found: list[StoredItem | None]) -> list[StoredItem | None]:
            counter, *receipts = (stored.decode() if stored else None for stored in found)
            allotment = Allotment(self.name, counter, dict(zip(wanted, receipts, strict=True)), time.time())
            outcomes[:] = (_outcome(allotment, claim) for claim in self.claims)
            return list(map(_stored, [allotment.counter, *allotment.receipts.values()]))

        meter.admit_write(self.table, keys[0])
        for key, written in zip(keys, await store.change_partition(self.table, keys, decide), strict=True):
            meter.write(self.table, key, written)
        return outcomes


def _outcome(allotment: Allotment, claim: Claim) -> Outcome:
    try:
        return allotment.grant(claim)
    except RequestError as refusal:
        return refusal


def _stored(item: Item | None) -> StoredItem | None:
    return None if item is None else StoredItem.of(item, item_size(item))
