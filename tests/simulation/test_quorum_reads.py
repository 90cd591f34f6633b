"""Leaderless tables on real nodes with no faults under way: what reads show, and what duties cost."""

import asyncio

import pytest

from storeengine.errors import StaleSchemaError, ValidationError
from storeengine.items.keys import ItemKey
from storeengine.leaderless import census
from storeengine.leaderless.anti_entropy import synchronize
from storeengine.leaderless.clocks import Clock
from storeengine.leaderless.contexts import NOTHING_SEEN
from storeengine.leaderless.reaping import purge_shelves
from storeengine.leaderless.versions import Version
from storeengine.nodes.records import DELETED_VERSION
from storeengine.nodes.versioned_calls import BranchDigests, Deliver, Pick, RowDigests
from storeengine.nodes.versioned_rows import VersionedRow
from storeengine.operations.storage.leaderless_store import LeaderlessStore, row_key
from storeengine.operations.storage.peeks import Peeks
from storeengine.operations.storage.store import Segment, SortInterval
from tests.simulation.quorum_world import key_in, make_table, simulate, stored, texts

TABLE = make_table()
KEY = ItemKey(b"cart")


def store_of(coordinator):
    return LeaderlessStore(coordinator, coordinator.caller(), Peeks())


def plant(world, nodes, key_items, dot=1):
    """Write rows straight to some nodes. Each replaces the lower dots."""
    replicas, seen = world.engine, Clock.of(*range(1, dot))
    for key, item in key_items:
        row = row_key(TABLE, key)
        version = Version(dot, item, seen, 0.0, "a")
        shelf = replicas.shelf_of(TABLE, row)
        call = Deliver(shelf, 2**62, [VersionedRow(row, version.clock.runs, {dot: version.encode()})])
        for node in replicas.preference(TABLE, shelf).homes[nodes]:
            world.nodes[node].call(call)


def test_a_thousand_rounds_by_two_clients_leave_few_siblings(five_nodes):
    table = make_table(n=2, r=1, w=2)
    key = key_in(table, 0)

    async def client(world, zone):
        coordinator, most = world.coordinator(), 0
        for number in range(500):
            reading = await coordinator.get(coordinator.caller(zone), table, key)
            most = max(most, len(reading.versions))
            assert len(reading.clock.runs) <= 6
            await coordinator.put(
                coordinator.caller(zone), table, key, stored(v=str(number)), reading.context
            )
        return most

    async def story(world):
        return await asyncio.gather(client(world, "a"), client(world, "b"))

    assert 2 <= max(simulate(five_nodes, story)) <= 3


def test_clients_without_contexts_leave_no_siblings(five_nodes):
    async def story(world):
        coordinator = world.coordinator()
        for item in [*(stored(v=str(number)) for number in range(20)), None]:
            await store_of(coordinator).replace(TABLE, KEY, item)
        return (await coordinator.get(coordinator.caller(), TABLE, row_key(TABLE, KEY))).versions

    assert [version.item for version in simulate(five_nodes, story)] == [None]


def test_siblings_are_listed_bounded_and_safe_from_updates(five_nodes):
    async def story(world):
        table = make_table(n=1, r=1, w=1)
        coordinator, key = world.coordinator(), row_key(table, KEY)
        for value in "xy":
            await coordinator.put(coordinator.caller(), table, key, stored(v=value), NOTHING_SEEN)
        with pytest.raises(ValidationError, match="too many concurrent versions"):
            await coordinator.put(coordinator.caller(), table, key, stored(v="z"), NOTHING_SEEN)
        with pytest.raises(ValidationError, match="2 concurrent versions"):
            await store_of(coordinator).change(table, KEY, lambda item: item, by_expiry=False)
        assert await store_of(coordinator).get(table, KEY) == stored(v="y")
        assert await census.conflict_counts(coordinator.replicas, [table]) == ({table.id: 1}, set())
        assert await census.conflicts(coordinator.replicas, table, key, 10) == []
        return [texts(one.items) for one in await census.conflicts(coordinator.replicas, table, None, 10)]

    assert simulate(five_nodes, story, ("SELECT 1000 $$", "SELECT 2 $$")) == [["x", "y"]]


def test_pages_join_replicas_that_each_lack_something(five_nodes):
    keys = [ItemKey(b"p%d" % (number % 3), b"%03d" % number) for number in range(45)]

    async def values(items):
        return [item.decode()["v"]["S"] async for item in items]

    async def story(world):
        world.engine = world.process()
        for number, key in enumerate(keys):
            homes = [slice(0, 2), slice(1, 3), slice(0, 3, 2)]
            plant(world, homes[number // 3 % 3], [(key, stored(v="old"))])
            plant(
                world, homes[number % 2], [(key, None if number % 5 < 2 else stored(v=f"{number:03}"))], dot=2
            )
        live = [f"{number:03}" for number in range(45) if number % 5 >= 2]
        coordinator = world.coordinator()
        backwards = store_of(coordinator).query(TABLE, b"p0", SortInterval(b"004"), False, 1)
        assert await values(backwards) == [one for one in reversed(live) if int(one) % 3 == 0 and one > "004"]
        parts = [await values(store_of(coordinator).scan(TABLE, None, 1, Segment(n, 3))) for n in range(3)]
        scanned = [value for part in parts for value in part]
        assert sorted(scanned) == live
        assert (
            await values(store_of(coordinator).scan(TABLE, keys[int(scanned[9])], 2, Segment()))
            == scanned[10:]
        )
        assert world.seen["read repair"] > 20
        await synchronize(world.engine, [TABLE])
        assert await census.totals(world.engine, TABLE) == (len(live), 4 * len(live))

    simulate(five_nodes, story)


def test_anti_entropy_carries_the_differences_and_not_the_table(five_nodes):
    def items(numbers):
        return [(ItemKey(b"one partition", b"%d" % number), stored(v="x")) for number in numbers]

    def rows_read(world):
        """The counters are reset only outside a transaction, and these nodes are always in one."""
        query = (
            "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ^@ 'versioned_row'"
        )
        return sum(node.query(query)[0][0] for node in world.nodes.values())

    async def traffic(world):
        world.calls.clear()
        changed = await synchronize(world.engine, [TABLE])
        digests = sum(
            len(reply) for _, call, reply in world.calls if isinstance(call, BranchDigests | RowDigests)
        )
        return (
            changed,
            sum(len(reply.rows) for _, call, reply in world.calls if isinstance(call, Pick)),
            digests,
        )

    async def story(world):
        world.engine = world.process()
        plant(world, slice(0, 1), items(range(600)))
        assert (await traffic(world))[:2] == (1200, 1200)
        assert await traffic(world) == (0, 0, 0)
        assert len(world.calls) == len(world.nodes)
        plant(world, slice(0, 2), items([7]), dot=2)
        read_before = rows_read(world)
        changed, rows, digests = await traffic(world)
        assert rows_read(world) - read_before < 60
        assert changed == 1
        assert rows <= 2
        assert digests < 130

    simulate(five_nodes, story)


def test_a_deleted_table_is_refused_and_purged(five_nodes):
    async def story(world):
        coordinator, key = world.coordinator(), key_in(TABLE, 0)
        await coordinator.put(coordinator.caller(), TABLE, key, stored(v="x"), NOTHING_SEEN)
        await asyncio.sleep(1)
        assert await purge_shelves(coordinator.replicas, "n1") == 0
        # The deletion is in the log of the other range only, as on a stand-in.
        for node in ("n1", "n2", "n3"):
            world.nodes[node].query(
                "INSERT INTO stored_row SELECT *, row_checksum(1, 0, 0, key, value) "
                "FROM (VALUES (1, 0, 0, %s, %s)) deletion (a, b, c, key, value) RETURNING 1",
                TABLE.id.to_bytes(8),
                DELETED_VERSION.to_bytes(8),
            )
            assert await purge_shelves(coordinator.replicas, node) == 1
        with pytest.raises(StaleSchemaError):
            await coordinator.put(coordinator.caller(), TABLE, key, stored(v="y"), NOTHING_SEEN)
        return [
            node.query("SELECT FROM versioned_row UNION ALL SELECT FROM shelf_leaf")
            for node in world.nodes.values()
        ]

    assert simulate(five_nodes, story) == [[]] * 5
