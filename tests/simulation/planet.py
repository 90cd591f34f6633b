"""A global table on simulated nodes: its catalog, the faults between Regions, and what each replica took."""

import asyncio
import math
from dataclasses import dataclass, field, replace
from itertools import count
from unittest.mock import patch

from storeengine.items import memberships
from storeengine.items.indexes import index_changes
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, IndexKeys, KeySchema, Membership, Stream, Table, TableDefinition
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.items.stream_records import StreamRecord
from storeengine.leader.coordinator import Coordinator
from storeengine.leader.cursors import Backlog
from storeengine.nodes.records import INTENT_TABLE, SequencedRow
from storeengine.operations.global_tables import applying
from storeengine.operations.global_tables.applying import Applier
from storeengine.operations.global_tables.losses import Losses
from storeengine.operations.global_tables.members import MemberChanges
from storeengine.operations.global_tables.shipping import Shipper
from storeengine.operations.storage import stamps
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.layouts import commit_layout
from storeengine.operations.storage.leader_store import LeaderStores, StoreOptions
from storeengine.operations.storage.rows import index_writes
from storeengine.operations.storage.stamps import Parts, Write
from tests.simulation.ancestry import Taken
from tests.simulation.ledger import COLOUR, PK, SHADE, SK
from tests.simulation.schedule import Schedule

A, B, C = REGIONS = "", "eu-west-1", "sa-east-1"
EPOCH_S = 10_000
DEFINITION = TableDefinition(
    "planet",
    KeySchema(PK, SK),
    indexes=(
        Index("local", 1, False, IndexKeys((PK,), (SHADE,))),
        Index("global", 2, True, IndexKeys((COLOUR,), (SHADE,))),
    ),
    streams=(Stream(3, "NEW_AND_OLD_IMAGES", 0),),
    last_serial=3,
)
_DIARY = 999
"""The id of the rows that note each write which a replica takes, in the same log entry."""


def key(name):
    return ItemKey(name.encode(), b"-")


def item(name, numbers=(), **strings):
    attributes = {attribute: {"S": text} for attribute, text in {"pk": name, "sk": "-", **strings}.items()}
    attributes["numbers"] = {"L": [{"N": str(number)} for number in numbers]}
    return StoredItem.of(attributes, item_size(attributes))


def numbers_in(stored):
    return tuple(int(number["N"]) for number in stored.decode()["numbers"]["L"]) if stored else ()


def _noted(table, write, number, *, is_own):
    return {SequencedRow(_DIARY, number.to_bytes(2)): stamps.encode((table.id, is_own, write))}


class _NotingGlobe(Globe):
    def sending(self, table, row, old, write, number, but=(), held_s=0.0):
        is_own = write.stamp.region == table.region
        return super().sending(table, row, old, write, number, but, held_s) | _noted(
            table, write, number, is_own=is_own
        )


def noting_what_is_applied():
    real = applying._applying

    def noting(target, row, write, values, settled_us, number, note):
        fate, writes = real(target, row, write, values, settled_us, number, note)
        return fate, writes and writes | _noted(target, write, number, is_own=False)

    return patch.object(applying, "_applying", noting)


@dataclass
class View:
    """What one process last heard of the catalog and the faults."""

    tables: dict = field(default_factory=dict)
    replicas: list = field(default_factory=list)
    delays_s: dict = field(default_factory=dict)

    def table_in(self, region):
        return next((one for one in self.tables.values() if one.region == region and not one.deleting), None)


class Planet(Schedule):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.ids = count(2)
        self.tables = {1: Table(1, "", 1, False, 0, DEFINITION, committed_version=0)}
        self.delays_s = {}
        """By the Regions from and to."""
        self.skews_s = {}
        self.listed = {}
        self.on_applied = self.on_shipped = lambda *_: None

    def clock(self):
        return EPOCH_S + self.now()

    def look(self, view):
        if view.tables != self.tables:
            view.tables = dict(self.tables)
            view.replicas = [one for one in self.members if one.is_serving and one.definition.membership]
        view.delays_s = dict(self.delays_s)
        return view

    @property
    def members(self):
        return [table for table in self.tables.values() if not table.deleting]

    def stores(self, process, view, **options):
        globe = _NotingGlobe(
            lambda table_id: view.tables.get(table_id),
            lambda source, target: view.delays_s.get((source.region, target.region), 0.0),
            self.clock,
            lambda region: self.skews_s.get(region, 0.0),
        )
        options = StoreOptions(clock=self.now, random_bytes=self.chance.randbytes, globe=globe, **options)
        return LeaderStores(Coordinator(*self.process(process)), lambda _: None, options)

    def applier(self, stores, max_unfed_entries=5000):
        return Applier(
            stores.intents, stores.globe, Backlog(stores.coordinator, max_unfed_entries), self.on_applied
        )

    def shipper(self, stores, view, **options):
        losses = Losses(stores.coordinator, self.keep)
        return Shipper(
            self.applier(stores, **options), losses, stores.globe, lambda: view.replicas, self.on_shipped
        )

    def member_changes(self, stores):
        return MemberChanges(self.applier(stores), stores.globe, self.advance)

    async def keep(self, _, losses):
        await self.control.travel()
        for loser, winner in losses:
            self.listed.setdefault(Taken.of(loser).name, Taken.of(winner).name)
        await self.control.travel()

    def delay(self, region, delay_s=math.inf):
        for other in REGIONS:
            self.delays_s |= {(region, other): delay_s, (other, region): delay_s}

    def join(self, *regions, source=A, is_strong=False, witness=None):
        """As the catalog does it."""
        definitions = self.definitions()
        first = next(one for one in self.members if one.region == source)
        own = first.definition.membership or Membership("group", source, is_strong=is_strong)
        if first.definition.membership is None:
            definitions[first.id] = memberships.as_member(first.definition, own, 0)
        for region in regions:
            joining = replace(
                own, region=region, state="joining", is_witness=region == witness, source=source
            )
            new = Table(next(self.ids), "", 0, False, 0, DEFINITION, committed_version=0, region=region)
            self.tables[new.id], definitions[new.id] = new, memberships.as_member(DEFINITION, joining, 0)
        self.define(memberships.linked(definitions))

    def leave(self, *regions):
        leaving = [one.id for one in self.members if one.region in regions]
        self.define(memberships.in_state(self.definitions(), leaving, "leaving"))

    async def advance(self, changing, state):
        await self.control.travel()
        now = [self.tables[one.id] for one in changing]
        if all(not one.deleting and one.definition.membership.state == state for one in now):
            self.define(memberships.advanced(self.definitions(), [one.id for one in changing], state))
            self.world.seen[state] += 1

    def definitions(self):
        return {table.id: table.definition for table in self.members}

    def define(self, definitions):
        for table in self.members:
            new = definitions.get(table.id)
            if new != table.definition:
                changes = {"definition": new} if new else {"deleting": True}
                self.tables[table.id] = replace(table, version=table.version + 1, **changes)

    async def commit_layouts(self, stores, tables):
        for table in tables:
            if table.committed_version < table.version:
                await commit_layout(stores.intents, table)
                now = self.tables[table.id]
                self.tables[now.id] = replace(
                    now, committed_version=max(now.committed_version, table.version)
                )

    async def found(self, stores, view, *regions, **options):
        await self.commit_layouts(stores, self.members)
        self.join(*regions, **options)
        await self.commit_layouts(stores, self.members)
        await self.member_changes(stores).carry_on(self.look(view).replicas)
        await self.commit_layouts(stores, self.members)
        self.look(view)

    async def elections(self):
        while True:
            await asyncio.sleep(0.2)
            if all(route.leader for route in self.control.routes):
                return

    def in_order(self, table_id):
        for route in self.control.routes:
            rows = self.rows(route.leader or route.members[0], route.range_id)
            yield from (value for held_by, _, _, value in rows if held_by == table_id)

    def diary(self):
        """By table id and item, the writes that it took, in their order."""
        taken = {}
        for value in self.in_order(_DIARY):
            table_id, is_own, write = stamps.decode(value, tuple[int, bool, Write])
            taken.setdefault((table_id, write.key.partition.decode()), []).append(
                Taken.of(write, is_own=is_own)
            )
        return taken

    def items(self, table):
        stored = map(StoredItem, self.leaders_rows(table.id).values())
        return {one.decode()["pk"]["S"]: one for one in stored}

    def records(self, table):
        """By item, the old and new images in its stream."""
        records = {}
        for record in map(StreamRecord.decode, self.in_order(table.part_id(3))):
            records.setdefault(record.keys["pk"]["S"], []).append((record.old, record.new))
        return records

    def unfinished_work(self):
        if self.leaders_rows(INTENT_TABLE):
            yield "an intent is left"
        for table in self.members:
            if table.status != "ACTIVE":
                yield f"table {table.id} is {table.status}"
            elif membership := table.definition.membership:
                if any(self.leaders_rows(table.part_id(peer.serial)) for peer in membership.peers):
                    yield f"an outbox of table {table.id} is not empty"
                if self.leaders_rows(Parts.of(table).cuts):
                    yield f"table {table.id} has cuts"

    def index_problems(self):
        for table in self.members:
            items, keys = self.items(table).values(), table.definition.keys
            for index in table.definition.live_indexes:
                changes = (change for one in items for change in index_changes(keys, [index], None, one))
                implied = {row.key: value for row, value in index_writes(table, changes).items()}
                if self.leaders_rows(table.storage_id(index)) != implied:
                    yield f"index {index.name} differs from table {table.id}"
