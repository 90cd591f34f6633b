"""Backups and restores on real nodes, by workers that race each other and die in the middle of a step."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pytest

from storeengine.errors import OutcomeUnknownError, StaleSchemaError, UnavailableError
from storeengine.items.indexes import index_changes
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.cuts.service import Cuts
from storeengine.leaderless.contexts import NOTHING_SEEN
from storeengine.leaderless.everywhere import read_everywhere
from storeengine.nodes.records import Span
from storeengine.operations.backups import storage
from storeengine.operations.backups.copying import Point, backup_step, restore_step
from storeengine.operations.backups.reading import TableReader
from storeengine.operations.storage.either_store import EitherStores
from storeengine.operations.storage.layouts import commit_layout
from storeengine.operations.storage.rows import index_writes
from tests.simulation.ledger import ACCOUNTS, FIRST_DEFINITION, NOTES, Ledger
from tests.simulation.quorum_world import key_in, make_table, simulate, stored
from tests.simulation.schedule import Result, check_seeds

BACKUP_ID = 2
RESTORED = Table(3, "", 1, False, 0, replace(FIRST_DEFINITION, streams=()), committed_version=0)


def by_name(values):
    return {item["pk"]["S"]: item for item in (StoredItem(value).decode() for value in values)}


class BackedUpLedger(Ledger):
    """The table is backed up and restored through failovers, transactions and a schema change."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.began_s = self.chance.uniform(5, 12)
        self.cut = None
        self.ends = []

    def clients(self, process):
        return [*super().clients(process), self.worker(EitherStores(self.stores(f"{process} worker"), None))]

    async def worker(self, stores):
        await asyncio.sleep(self.began_s)
        coordinator = stores.leaders.coordinator
        cuts = Cuts(coordinator, random_bytes=self.chance.randbytes)
        while self.cut is None:
            with suppress(UnavailableError, OutcomeUnknownError):
                opened = await cuts.open()
                self.cut = self.cut or opened
        source = TableReader(cuts, None, self.table, self.cut)
        self.ends.append(await self.copy(stores, partial(backup_step, coordinator, source, BACKUP_ID)))
        self.ends.append(await self.copy(stores, partial(restore_step, stores, BACKUP_ID, RESTORED)))

    async def copy(self, stores, step):
        point = saved = Point()
        while not point.is_end(stores.leaders.coordinator):
            try:
                async with asyncio.timeout(self.chance.choice([0.02, None, None, None, None])):
                    point = await step(point)
            except (TimeoutError, UnavailableError, OutcomeUnknownError):
                self.world.seen["resumed"] += 1
                point = saved
                await asyncio.sleep(0.1)
            if self.chance.random() < 0.7:
                saved = point
        return point

    async def audit(self):
        return await super().audit() + [*self.copy_problems(), *await self.straggler_problems()]

    def copy_problems(self):
        rows = self.leaders_rows(BACKUP_ID)
        del rows[storage.tally_row(BACKUP_ID).key]
        items, final = by_name(rows.values()), self.final_lists()
        if sum(int(item["balance"]["N"]) for item in items.values()):
            yield "the backup holds half a transfer"
        for name in ACCOUNTS:
            held = tuple(int(one["N"]) for one in items[name]["numbers"]["L"]) if name in items else ()
            if held != final.get(name, ())[: len(held)]:
                yield f"the backup has a state that {name} never had"
            for one in self.history:
                if (one.key, one.kind, one.outcome) == (name, "add", "ok") and one.ended_s < self.began_s:
                    self.world.seen["owed"] += 1
                    if one.number not in held:
                        yield f"the backup lacks write {one.number}"
        totals = len(rows), sum(map(storage.size_of, rows.values()))
        if {(end.item_count, end.size_bytes) for end in self.ends} != {totals}:
            yield f"the workers counted {self.ends}, not {totals}"
        if sorted(self.leaders_rows(RESTORED.id).values()) != sorted(rows.values()):
            yield "the restored table differs from the backup"
        keys = RESTORED.definition.keys
        for index in RESTORED.definition.indexes:
            changes = [index_changes(keys, [index], None, StoredItem(value)) for value in rows.values()]
            implied = index_writes(RESTORED, (change for some in changes for change in some))
            if self.leaders_rows(RESTORED.storage_id(index)) != {
                row.key: one for row, one in implied.items()
            }:
                yield f"the restored index {index.name} differs from its table"

    async def straggler_problems(self):
        stores = EitherStores(self.stores("straggler"), None)
        await asyncio.sleep(1)
        await commit_layout(stores.intents, RESTORED)
        with suppress(StaleSchemaError):
            await restore_step(stores, BACKUP_ID, RESTORED, Point())
            return ["a late step of the restore wrote to a table that serves"]
        return []


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr(storage, "STEP_ROWS", 8)


class CalmLedger(BackedUpLedger):
    """Only the workers race and die."""

    async def run(self):
        self.began_s, self.table = 0, replace(self.table, committed_version=1)
        engine, stores = asyncio.create_task(self.engine("engine")), self.stores("api")
        await asyncio.sleep(2)
        for name in NOTES:
            await stores.acting_from(None).replace(self.table, ItemKey(name.encode(), b"-"), self.item(name))
        await asyncio.gather(*(self.worker(EitherStores(self.stores(name), None)) for name in "ab"))
        problems = [*self.copy_problems(), *await self.straggler_problems()]
        engine.cancel()
        return Result([], problems, self.world.seen + Counter(items=self.ends[0].item_count))


def test_racing_workers_copy_each_item_once(nodes):
    seen = check_seeds(CalmLedger, [0], nodes, 3)
    assert seen["items"] == len(NOTES)
    assert seen["resumed"] > 0


@pytest.mark.exhaustive
@pytest.mark.timeout(900)
def test_a_backup_in_a_storm_has_every_earlier_write_and_restores_exactly(nodes):
    seen = check_seeds(BackedUpLedger, range(6), nodes, 3)
    assert seen["owed"] > 0
    assert seen["resumed"] > 0


def test_a_leaderless_copy_finds_a_write_on_stand_ins_or_waits_for_them(five_nodes):
    table = make_table()
    key = key_in(table, 0)

    async def story(world):
        coordinator = world.coordinator()

        async def only_down(*nodes):
            world.down = set(nodes)
            await asyncio.sleep(3)

        async def copied():
            piece = await read_everywhere(coordinator.replicas, table, 0, Span.piece(table.id))
            return [row.key for row in piece.rows]

        await only_down("n1", "n2", "n3")
        await coordinator.put(coordinator.caller(), table, key, stored(v="hinted"), NOTHING_SEEN)
        await only_down()
        assert not (await coordinator.get(coordinator.caller(), table, key)).versions
        assert await copied() == [key]
        await only_down("n4")
        assert await copied() == [key]
        await only_down("n4", "n5")
        with pytest.raises(UnavailableError, match="do not answer: n4, n5"):
            await copied()

    simulate(five_nodes, story)
