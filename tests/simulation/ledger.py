"""Transfers between accounts of a table with indexes and a stream, while its schema changes.

Each account lists the numbers of the writes that it took, so the checker of lists judges these too.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace

from storeengine.errors import OutcomeUnknownError, RequestError, StaleSchemaError
from storeengine.items.indexes import index_changes
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, IndexKeys, KeyAttribute, KeySchema, Stream, Table, TableDefinition
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.items.stream_records import StreamRecord
from storeengine.leader.backfill import BackfillPoint, backfill_step
from storeengine.leader.coordinator import Coordinator
from storeengine.leader.feeds import Feeder
from storeengine.leader.schemas import purge_node
from storeengine.leader.sweeper import Sweeper
from storeengine.nodes.records import CURSOR_TABLE, DECISION_TABLE, EXPIRY_TABLE, INTENT_TABLE, MARKER_TABLE
from storeengine.operations.storage.layouts import commit_layout
from storeengine.operations.storage.leader_store import LeaderStores, StoreOptions
from storeengine.operations.storage.rows import feed_of, index_writes
from storeengine.operations.storage.store import ClientToken, SortInterval, TransactionPart
from tests.simulation.checker import Operation
from tests.simulation.schedule import Schedule

ACCOUNTS = [f"account{n}" for n in range(6)]
NOTES = [f"note{n}" for n in range(24)]
KEPT_S = 6
PK, SK, COLOUR, SHADE = (KeyAttribute(name, "S") for name in ("pk", "sk", "colour", "shade"))
FIRST_DEFINITION = TableDefinition(
    "ledger",
    KeySchema(PK, SK),
    indexes=(
        Index("local", 1, False, IndexKeys((PK,), (SHADE,))),
        Index("steady", 2, True, IndexKeys((COLOUR,), (SHADE,))),
        Index("remade", 3, True, IndexKeys((COLOUR,)), "KEYS_ONLY"),
    ),
    streams=(Stream(4, "NEW_AND_OLD_IMAGES", 0),),
)
REMADE = Index("remade", 5, True, IndexKeys((SHADE,)), "KEYS_ONLY", state="building")


def _key(name):
    return ItemKey(name.encode(), b"-")


def _numbers(stored):
    return tuple(int(number["N"]) for number in stored.decode()["numbers"]["L"]) if stored else ()


def _balance(stored):
    return int(stored.decode()["balance"]["N"]) if stored else 0


class Ledger(Schedule):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.table = Table(1, "", 1, False, 0, FIRST_DEFINITION, committed_version=0)
        self.transfers = []
        self.duties = []

    def stores(self, process):
        options = StoreOptions(decisions_kept_s=KEPT_S, clock=self.now, random_bytes=self.chance.randbytes)
        return LeaderStores(Coordinator(*self.process(process)), lambda _: None, options)

    def clients(self, process):
        stores = self.stores(process)
        engine = self.stores(f"duties of {process}")
        self.duties += map(asyncio.create_task, [self.feed(engine), self.sweep(engine), self.alter(engine)])
        return [self.client(stores, zone) for zone in (None, None, "a")]

    def item(self, name, numbers=(), balance=0):
        item = {"pk": {"S": name}, "sk": {"S": "-"}, "balance": {"N": str(balance)}}
        item["numbers"] = {"L": [{"N": str(number)} for number in numbers]}
        # Most writes move an entry, some leave it alone, and some take it out of the index.
        for attribute in ("colour", "shade"):
            if value := self.chance.choice(["", "x", "x", "y", "z"]):
                item[attribute] = {"S": value}
        return StoredItem.of(item, item_size(item))

    async def client(self, stores, zone):
        table = self.table
        while self.is_storming:
            await asyncio.sleep(self.chance.uniform(0, 0.3))
            work = self.chance.choice([self.transfer] * 2 + [self.add, self.read, self.total, self.scribble])
            try:
                if not table.is_serving:
                    raise StaleSchemaError("")
                await work(lambda: stores.acting_from(zone), table)
            except StaleSchemaError:
                table = self.table
            except RequestError as error:
                self.world.seen[type(error).__name__] += 1

    def begin(self, name, kind, number=None):
        self.history.append(Operation(name, kind, self.now(), number, outcome="refused"))
        return self.history[-1]

    def end(self, one, stored):
        one.outcome, one.saw, one.ended_s = "ok", _numbers(stored), self.now()

    def adding(self, name, number, amount=0):
        return lambda old: self.item(name, [*_numbers(old), number], _balance(old) + amount)

    async def transfer(self, store, table):
        number, names = next(self.numbers), self.chance.sample(ACCOUNTS, 2)
        adds = [self.begin(name, "add", number) for name in names]
        parts = [
            TransactionPart(table, _key(name), self.adding(name, number, amount))
            for name, amount in zip(names, (number, -number), strict=True)
        ]
        # Like an SDK, it tries again with the same token, as long as that is sure to be remembered.
        while self.now() < adds[0].started_s + KEPT_S:
            dies_in_s = self.chance.uniform(0, 0.15) if self.chance.random() < 0.15 else None
            try:
                async with asyncio.timeout(dies_in_s):
                    written = await store().transact(parts, ClientToken(str(number), b""))
            except (TimeoutError, OutcomeUnknownError):
                for one in adds:
                    one.outcome = "unknown"
                if self.chance.random() < 0.5:
                    return
            else:
                self.transfers.append((number, names))
                self.world.seen["replayed" if written is None else "transferred"] += 1
                for one, change in zip(adds, written or (), strict=False):
                    self.end(one, change.new)
                return

    async def add(self, store, table):
        name, number = self.chance.choice(ACCOUNTS), next(self.numbers)
        one = self.begin(name, "add", number)
        try:
            self.end(one, (await store().change(table, _key(name), self.adding(name, number))).new)
        except OutcomeUnknownError:
            one.outcome = "unknown"

    async def read(self, store, table):
        name, way = self.chance.choice(ACCOUNTS), self.chance.choice(["get", "query", "peek"])
        one = self.begin(name, "peek" if way == "peek" else "read")
        if way == "query":
            items = store().query(
                table, name.encode(), SortInterval(), forward=True, consistent=True, wanted=9
            )
            self.end(one, next(iter([item async for item in items]), None))
        else:
            self.end(one, await store().get(table, _key(name), consistent=way == "get"))

    async def total(self, store, table):
        reads = [self.begin(name, "read") for name in ACCOUNTS]
        accounts = await store().get_together([(table, _key(name)) for name in ACCOUNTS])
        for one, account in zip(reads, accounts, strict=True):
            self.end(one, account)
        self.world.seen["totalled"] += 1
        if sum(map(_balance, accounts)):
            self.errors.append(f"a joint read at {self.now()} saw half a transfer")

    async def scribble(self, store, table):
        for name in self.chance.sample(NOTES, 3):
            await store().replace(table, _key(name), self.item(name) if self.chance.random() < 0.8 else None)

    async def feed(self, stores):
        """A feeder that reads the catalog only now and then, and often starts anew."""
        while True:
            table = self.table
            indexes = table.definition.global_indexes if table.is_serving else ()
            feeds = [feed_of(table, index) for index in indexes]
            feeder = Feeder(stores.coordinator, feeds.copy, cursor_step=3)
            for _ in range(self.chance.randrange(15)):
                await asyncio.sleep(0.2)
                for route in self.control.routes:
                    feeder.wake(route.range_id, 2**40)
            await feeder.stop()
            await asyncio.sleep(self.chance.uniform(0, 3))

    async def sweep(self, stores):
        sweeper = Sweeper(stores.intents)
        while True:
            await asyncio.sleep(1)
            await sweeper.resolve_abandoned()
            with suppress(RequestError):
                self.world.seen["expired"] += await sweeper.drop_expired()

    async def alter(self, stores):
        """What the engine loop and the backfill job do. Two of these run, each on an old view."""
        point = BackfillPoint()
        while True:
            table = self.table
            await asyncio.sleep(self.chance.uniform(0, 0.3))
            with suppress(RequestError):
                if table.status != "ACTIVE":
                    await commit_layout(stores.intents, table)
                    committed = max(table.version, self.table.committed_version)
                    self.table = replace(self.table, committed_version=committed)
                elif self.table.version == 1 and self.now() > 7:
                    *others, old = FIRST_DEFINITION.indexes
                    self.set_indexes(*others, replace(old, state="deleting"), REMADE, version=2)
                elif REMADE in table.definition.indexes:
                    point = await backfill_step(stores.coordinator, feed_of(table, REMADE), point, max_rows=4)
                    if point is None:
                        self.set_indexes(
                            *FIRST_DEFINITION.indexes[:2], replace(REMADE, state="active"), version=2
                        )

    def set_indexes(self, *indexes, version):
        self.table = replace(
            self.table, version=version, definition=replace(FIRST_DEFINITION, indexes=indexes)
        )

    async def audit(self):
        for _ in range(15):
            if not (problems := list(self.derived_problems())):
                break
            await asyncio.sleep(2)
        for duty in self.duties:
            duty.cancel()
        _, network = self.process("purger")
        await asyncio.sleep(3)
        # The real purge runs again and again, and so also clears a replica that is filled late.
        await self.converge()
        for node, zone in self.zone_of.items():
            await purge_node(network, zone, node)
        if self.leaders_rows(self.table.part_id(3)):
            problems.append("the deleted index has rows")
        return problems + list(self.transfer_problems()) + list(self.stream_problems())

    def derived_problems(self):
        table, definition = self.table, self.table.definition
        if table.version == 1 or REMADE in definition.indexes:
            yield "the schema change did not end"
        items = [StoredItem(value) for value in self.leaders_rows(table.id).values()]
        for index in definition.live_indexes:
            changes = (
                change for item in items for change in index_changes(definition.keys, [index], None, item)
            )
            implied = {row.key: value for row, value in index_writes(table, changes).items()}
            if self.leaders_rows(table.storage_id(index)) != implied:
                yield f"index {index.name} differs from its table"
        for table_id in (INTENT_TABLE, DECISION_TABLE, EXPIRY_TABLE):
            if self.leaders_rows(table_id):
                yield f"the engine's table {table_id} is not empty"
        fed = {
            int.from_bytes(key[:8])
            for key in self.leaders_rows(CURSOR_TABLE) | self.leaders_rows(MARKER_TABLE)
        }
        if table.part_id(3) in fed:
            yield "the deleted index is still fed"

    def transfer_problems(self):
        lists = self.final_lists()
        for number, names in self.transfers:
            if any(number not in lists.get(name, ()) for name in names):
                yield f"transfer {number} was lost"
        if sum(_balance(StoredItem(value)) for value in self.leaders_rows(self.table.id).values()):
            yield "half a transfer was applied"

    def stream_problems(self):
        items = {}
        for _, value in self.stream_rows():
            record = StreamRecord.decode(value)
            if items.pop(record.keys["pk"]["S"], None) != record.old:
                yield f"the stream skips or repeats a change before {record}"
            if record.new:
                items[record.keys["pk"]["S"]] = record.new
        if items != {name: stored.decode() for name, stored in self.final_items().items()}:
            yield "the stream ends in another state than the table"

    def stream_rows(self):
        for route in self.control.routes:
            for table_id, key, _, value in self.rows(route.leader, route.range_id):
                if table_id == self.table.part_id(4):
                    yield key, value

    def final_items(self):
        items = map(StoredItem, self.leaders_rows(self.table.id).values())
        return {stored.decode()["pk"]["S"]: stored for stored in items}

    def final_lists(self):
        return {name: _numbers(stored) for name, stored in self.final_items().items()}
