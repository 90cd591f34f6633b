"""Seeded schedules of global tables. Every process acts on its own old view of the catalog and the faults."""

import asyncio
import math
from contextlib import suppress
from itertools import pairwise

from storeengine.errors import OutcomeUnknownError, RequestError, StaleSchemaError
from storeengine.items.stored import StoredItem
from storeengine.leader.feeds import Feeder
from storeengine.leader.health import assess
from storeengine.leader.sweeper import Sweeper
from storeengine.operations.global_tables.tombstones import drop_tombstones
from storeengine.operations.storage.rows import feed_of
from storeengine.operations.storage.stamps import Parts
from storeengine.operations.storage.store import SortInterval, TransactionPart
from tests.simulation.ancestry import Ancestry
from tests.simulation.checker import Operation
from tests.simulation.planet import (
    REGIONS,
    A,
    B,
    C,
    Planet,
    View,
    item,
    key,
    noting_what_is_applied,
    numbers_in,
)

NAMES = [f"name{n}" for n in range(10)]
LISTS = [f"list{n}" for n in range(4)]
KEPT_S = 1.5


class _Storm(Planet):
    """A subclass brings `found_table(stores, view)`, `choose_work()` and `problems(ancestry, diary)`."""

    regions = REGIONS

    async def run(self):
        self.duties, self.outcomes = [], {}
        self.skews_s = {region: self.chance.choice([0, 0, 0.3, -0.3, 2, -4]) for region in REGIONS}
        with noting_what_is_applied():
            founder, view = asyncio.create_task(self.engine("founder")), View()
            await self.elections()
            await self.found_table(self.stores("founding", view), view)
            founder.cancel()
            return await super().run()

    def clients(self, process):
        view, engines_view = self.look(View()), self.look(View())
        stores, engine = self.stores(process, view), self.stores(f"duties of {process}", engines_view)
        duties = [self.ship, self.feed, self.alter, self.tidy]
        self.duties += (asyncio.create_task(duty(engine, engines_view)) for duty in duties)
        self.duties += (asyncio.create_task(self.follow(one)) for one in (view, engines_view))
        return [self.client(stores, view, region) for region in self.regions]

    async def nemesis(self):
        await asyncio.gather(super().nemesis(), self.part_regions())
        self.delays_s = {}

    async def part_regions(self):
        while self.is_storming:
            await asyncio.sleep(self.chance.uniform(0.3, 2))
            one, other = self.chance.sample(self.regions, 2)
            match self.chance.choice(["isolate", "lag", "outage", "link", "heal", "heal", "heal"]):
                case "isolate":
                    self.delay(one)
                case "lag":
                    self.delay(one, self.chance.uniform(0.05, 0.8))
                case "outage":
                    self.delays_s |= {(one, region): math.inf for region in REGIONS}
                case "link":
                    self.delays_s[one, other] = math.inf
                case "heal":
                    self.delays_s = {}

    async def follow(self, view):
        while True:
            await asyncio.sleep(self.chance.choice([0.1, 0.1, 0.3, 2]) * self.chance.random())
            self.look(view)

    async def client(self, stores, view, region):
        while self.is_storming:
            await asyncio.sleep(self.chance.uniform(0, 0.4))
            table = view.table_in(region)
            try:
                if table and table.takes_requests:
                    await self.choose_work()(stores.acting_from(None), table)
            except StaleSchemaError:
                self.look(view)
            except RequestError as error:
                self.world.seen[type(error).__name__] += 1

    def item(self, name, numbers):
        strings = {attribute: self.chance.choice(["", "x", "y", "z"]) for attribute in ("colour", "shade")}
        return item(name, numbers, **{attribute: text for attribute, text in strings.items() if text})

    async def answer(self, number, write):
        """Notes how a write ends. Its process may die in the middle, and then this returns None."""
        self.outcomes[number] = "refused"
        try:
            async with asyncio.timeout(self.chance.uniform(0, 0.15) if self.chance.random() < 0.05 else None):
                written = await write
        except (TimeoutError, OutcomeUnknownError):
            self.outcomes[number] = "unknown"
            return None
        self.outcomes[number] = "ok"
        return written

    async def put(self, store, table):
        name, number = self.chance.choice(NAMES), next(self.numbers)
        await self.answer(number, store.replace(table, key(name), self.item(name, [number])))

    async def delete(self, store, table):
        await store.replace(table, key(self.chance.choice(NAMES)), None)

    async def ship(self, stores, view):
        topology, network = stores.coordinator.topology, stores.coordinator._network
        while True:
            shipper = self.shipper(stores, view)
            while not (self.is_storming and self.chance.random() < 0.08):
                shipper.look_around()
                for one in assess(topology, network.sightings(), network.sightings()).ranges:
                    marks = [replica.state.mark for replica in one.replicas.values()]
                    shipper.wake(one.route.range_id, max(marks, default=0))
                await asyncio.sleep(self.chance.uniform(0.01, 0.4))
            await shipper.stop()
            await asyncio.sleep(self.chance.uniform(0, 1))

    async def feed(self, stores, view):
        def feeds():
            tables = [table for table in view.tables.values() if table.is_serving]
            return [feed_of(table, index) for table in tables for index in table.definition.global_indexes]

        feeder = Feeder(stores.coordinator, feeds)
        while True:
            await asyncio.sleep(self.chance.uniform(2, 4))
            for route in self.control.routes:
                feeder.wake(route.range_id, 2**40)
            await asyncio.sleep(0.5)
            await feeder.stop()

    async def alter(self, stores, view):
        while True:
            await asyncio.sleep(self.chance.uniform(0, 0.4))
            with suppress(RequestError):
                await self.commit_layouts(stores, view.tables.values())
                if view.replicas:
                    await self.member_changes(stores).carry_on(view.replicas)

    async def tidy(self, stores, view):
        sweeper = Sweeper(stores.intents)
        while True:
            await asyncio.sleep(self.chance.uniform(1, 3))
            await sweeper.resolve_abandoned()
            with suppress(RequestError):
                if view.replicas:
                    dropped = await drop_tombstones(stores.intents, stores.globe, view.replicas, KEPT_S)
                    self.world.seen["dropped" if self.is_storming else "dropped later"] += dropped

    async def audit(self):
        for _ in range(20):
            if not (problems := [*self.unfinished_work(), *self.index_problems(), *self.leftovers()]):
                break
            await asyncio.sleep(2)
        for duty in self.duties:
            duty.cancel()
        diary = self.diary()
        ancestry = Ancestry(diary)
        self.world.seen["listed"] += len(self.listed)
        return [
            *problems,
            *self.item_problems(ancestry, diary),
            *self.stream_problems(diary),
            *self.problems(ancestry, diary),
        ]

    def leftovers(self):
        for table in self.members:
            if table.definition.membership:
                parts = Parts.of(table)
                if self.leaders_rows(parts.journal) or self.leaders_rows(parts.refusals):
                    yield f"the journal of table {table.id} is not empty"

    def item_problems(self, ancestry, diary):
        wanted = {name: one.item for name, one in ancestry.winners().items() if one.item}
        for table in self.members:
            if {name: stored.encoded for name, stored in self.items(table).items()} != wanted:
                yield f"table {table.id} did not converge to the highest stamps"
        for (table_id, _), taken in diary.items():
            for old, new in pairwise(taken):
                if new.name <= old.name:
                    yield f"table {table_id} went back from {old.name} to {new.name}"
        made = {numbers_in(StoredItem(one.item))[-1] for one in ancestry.made.values() if one.item}
        for number, outcome in self.outcomes.items():
            if outcome != "unknown" and (number in made) != (outcome == "ok"):
                yield f"write {number} was answered wrongly: {outcome}"

    def stream_problems(self, diary):
        for table in self.members:
            records = self.records(table)
            for name in NAMES + LISTS:
                taken = [one.item for one in diary.get((table.id, name), ())]
                if table.id == 1 and name in self.older and taken[:1] != [self.older[name]]:
                    taken.insert(0, self.older[name])
                images = [one and StoredItem(one).decode() for one in (None, *taken)]
                if records.get(name, []) != [(old, new) for old, new in pairwise(images) if old != new]:
                    yield f"the stream of table {table.id} skips or repeats a change of {name}"

    async def put_older_items(self, stores, names):
        """They are there before the table has replicas, and so have no stamps."""
        await self.commit_layouts(stores, self.members)
        self.older = {name: self.item(name, [0]).encoded for name in names}
        for name, value in self.older.items():
            await stores.acting_from(None).replace(self.tables[1], key(name), StoredItem(value))

    def final_lists(self):
        return {name: numbers_in(stored) for name, stored in self.items(self.members[0]).items()}


class ThreeRegions(_Storm):
    """Eventual consistency."""

    async def found_table(self, stores, view):
        await self.put_older_items(stores, NAMES[:3])
        await self.found(stores, view, *self.regions[1:])

    def choose_work(self):
        return self.chance.choice([self.put, self.delete, self.delete, self.expire, self.add, self.transact])

    def adding(self, name, number):
        return lambda old: self.item(name, [*numbers_in(old)[-3:], number])

    async def add(self, store, table):
        name, number = self.chance.choice(NAMES), next(self.numbers)
        await self.answer(number, store.change(table, key(name), self.adding(name, number)))

    async def expire(self, store, table):
        await store.change(table, key(self.chance.choice(NAMES)), lambda _: None, by_expiry=True)

    async def transact(self, store, table):
        names, number = self.chance.sample(NAMES, 2), next(self.numbers)
        parts = [TransactionPart(table, key(name), self.adding(name, number)) for name in names]
        await self.answer(number, store.transact(parts, None))

    def problems(self, ancestry, _):
        if differences := self.listed.items() ^ ancestry.losers().items():
            yield f"the listed losers are not the model's: {sorted(differences)}"


class TwoRegions(ThreeRegions):
    regions = A, B

    def problems(self, ancestry, diary):
        yield from super().problems(ancestry, diary)
        if differences := self.listed.keys() ^ ancestry.not_built_on():
            yield f"the listed losers are not those that the final items lack: {differences}"


class ComingAndGoing(ThreeRegions):
    async def nemesis(self):
        await asyncio.gather(super().nemesis(), self.change_members())

    async def change_members(self):
        while self.is_storming:
            await asyncio.sleep(self.chance.uniform(0.2, 1.5))
            if all(member.status == "ACTIVE" for member in self.members):
                present, region = [member.region for member in self.members], self.chance.choice(REGIONS)
                if absent := [one for one in REGIONS if one not in present]:
                    self.join(self.chance.choice(absent), source=self.chance.choice(present))
                elif len(present) > 2:
                    self.leave(region)


class Strong(_Storm):
    """Lists that only grow go to the checker of linearizability. The other items are put and deleted."""

    witness = None

    async def found_table(self, stores, view):
        await self.put_older_items(stores, NAMES[:1])
        await self.found(stores, view, B, C, is_strong=True, witness=self.witness)

    def choose_work(self):
        return self.chance.choice(
            [self.add, self.add, self.read, self.read, self.scan, self.put, self.delete]
        )

    def begin(self, name, kind, number=None):
        self.history.append(Operation(name, kind, self.now(), number, outcome="refused"))
        return self.history[-1]

    def end(self, one, stored):
        one.outcome, one.saw, one.ended_s = "ok", numbers_in(stored), self.now()

    async def add(self, store, table):
        name, number = self.chance.choice(LISTS), next(self.numbers)
        one = self.begin(name, "add", number)
        change = store.change(table, key(name), lambda old: self.item(name, [*numbers_in(old), number]))
        if written := await self.answer(number, change):
            self.end(one, written.new)
        else:
            one.outcome = "unknown"

    async def read(self, store, table):
        name, way = self.chance.choice(LISTS), self.chance.choice(["get", "query", "check", "peek"])
        one = self.begin(name, "peek" if way == "peek" else "read")
        if way == "query":
            items = store.query(table, name.encode(), SortInterval(), forward=True, consistent=True, wanted=9)
            self.end(one, next(iter([stored async for stored in items]), None))
        elif way == "check":
            self.end(one, (await store.change(table, key(name), lambda old: old)).old)
        else:
            self.end(one, await store.get(table, key(name), consistent=way == "get"))

    async def scan(self, store, table):
        reads = [self.begin(name, "read") for name in LISTS]
        items = store.scan(table, None, consistent=True, wanted=None)
        found = {stored.decode()["pk"]["S"]: stored async for stored in items}
        for one in reads:
            self.end(one, found.get(one.key))

    def problems(self, ancestry, _):
        if self.listed or ancestry.not_built_on():
            yield "a write of a strong table lost"
        first, *others = map(self.records, self.members)
        if any(records != first for records in others):
            yield "the streams differ"


class Witnessed(Strong):
    regions, witness = (A, B), C
