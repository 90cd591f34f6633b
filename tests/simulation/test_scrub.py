"""The scrub on real nodes: damage made behind the log's back, and storms in which there is none."""

import asyncio
from collections import Counter
from itertools import count

import pytest

from storeengine.errors import OutcomeUnknownError
from storeengine.leader.coordinator import Coordinator
from storeengine.leader.schemas import commit_schema, purge_node
from storeengine.leader.scrub import Damage, Finding, RangeScrub
from storeengine.nodes.migrations import function_source
from storeengine.nodes.records import ANY_SCHEMA, DELETED_VERSION, RowId, SchemaVersion
from storeengine.nodes.scrub_calls import Image, Mend
from tests.simulation.ledger import Ledger
from tests.simulation.schedule import Schedule, check_seeds, some_seed_shows
from tests.simulation.virtual_time import run_in_virtual_time

TABLE = 7
ROWS = 12
PIECE_ROWS = 5
DAMAGE = {
    Damage.MISSING: "DELETE FROM stored_row WHERE key = 'key03'",
    Damage.CHANGED: "UPDATE stored_row SET value = value || 'rot' WHERE key = 'key03'",
    Damage.EXTRA: f"INSERT INTO stored_row VALUES (0, {TABLE}, 2, 'key03+', 'abcd', "
    f"row_checksum(0, {TABLE}, 2, 'key03+', 'abcd'))",
}


async def unpaced(size_bytes):
    pass


class Stocked(Schedule):
    """Range 0 with a few pieces of rows, an engine loop and no faults."""

    async def start(self):
        self.upkeep = asyncio.create_task(self.engine("engine"))
        self.topology, self.network = self.process("worker")
        self.coordinator = Coordinator(self.topology, self.network)
        await asyncio.sleep(2)
        for number in range(ROWS):
            await self.put(b"key%02d" % number, b"first")
        await asyncio.sleep(1)
        self.route = self.topology.routes[0]
        self.leader, self.follower = self.route.leader, self.route.followers[0]

    async def put(self, key, text):
        writes = {RowId(TABLE, key): len(text).to_bytes(4) + text}
        await self.coordinator.write(self.coordinator.caller(), 0, ANY_SCHEMA, writes)

    def damage(self, node, statement):
        assert self.world.nodes[node].query(f"{statement} RETURNING 1")

    async def scrub(self):
        return await RangeScrub(self.topology, self.network, 0, PIECE_ROWS).run(unpaced)

    def values(self, node):
        return {key: value[4:] for _, key, _, value in self.rows(node, 0)}


@pytest.fixture
def play(nodes):
    def play(scene):
        async def run():
            ring = Stocked(0, nodes, 3)
            await ring.start()
            await scene(ring)

        for node in nodes.values():
            node.reset()
        run_in_virtual_time(run())

    return play


@pytest.mark.parametrize("victim", ["leader", "follower"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_an_outvoted_row_is_reported_and_repaired(play, victim, damage):
    async def scene(ring):
        node = getattr(ring, victim)
        sound = ring.rows(node, 0)
        ring.damage(node, DAMAGE[damage])
        report = await ring.scrub()
        assert report.findings == {Finding(node, TABLE, damage, True): 1}
        assert (report.row_count, report.unchecked) == (ROWS, set())
        assert ring.rows(node, 0) == sound
        assert list(ring.compare_replicas(ring.route)) == []
        assert (await ring.scrub()).findings == {}

    play(scene)


def test_two_replicas_are_repaired_from_each_other(play):
    async def scene(ring):
        sound = ring.rows(ring.leader, 0)
        ring.damage(ring.leader, "DELETE FROM stored_row WHERE key < 'key07'")
        ring.damage(ring.follower, "UPDATE stored_row SET version = 999 WHERE key >= 'key07'")
        assert (await ring.scrub()).findings == {
            Finding(ring.leader, TABLE, Damage.MISSING, True): 7,
            Finding(ring.follower, TABLE, Damage.CHANGED, True): 5,
        }
        assert [ring.rows(node, 0) for node in ring.route.members] == [sound] * 3

    play(scene)


def test_without_a_majority_nothing_is_changed(play):
    async def scene(ring):
        away = ring.route.followers[1]
        ring.world.crashed = {away}
        ring.damage(ring.leader, DAMAGE[Damage.CHANGED])
        # As a row that was damaged before it had a checksum.
        ring.damage(
            ring.leader, "UPDATE stored_row SET checksum = row_checksum(0, table_id, version, key, value)"
        )
        report = await ring.scrub()
        assert report.unchecked == {away}
        assert set(report.findings) == {
            Finding(node, TABLE, Damage.DISPUTED, False) for node in (ring.leader, ring.follower)
        }
        assert [ring.values(node)[b"key03"] for node in (ring.leader, ring.follower)] == [
            b"firstrot",
            b"first",
        ]

    play(scene)


def test_a_range_without_a_quorum_is_not_passed_as_clean(play):
    async def scene(ring):
        ring.world.crashed = set(ring.route.followers)
        report = await ring.scrub()
        assert (report.row_count, report.unchecked) == (0, set(ring.route.members))

    play(scene)


def test_writes_during_a_scrub_are_no_damage_and_hide_none(play):
    async def scene(ring):
        async def write():
            for number in count():
                await ring.put(b"key%02d" % (5 + number % 10), b"%d" % number)

        writers = [asyncio.create_task(write()) for _ in range(2)]
        ring.damage(ring.follower, DAMAGE[Damage.CHANGED])
        reports = [await ring.scrub() for _ in range(4)]
        for writer in writers:
            assert writer.cancel()
        assert sum((report.findings for report in reports), Counter()) == {
            Finding(ring.follower, TABLE, Damage.CHANGED, True): 1
        }
        assert all(report.row_count >= ROWS and not report.unchecked for report in reports)

    play(scene)


def test_a_late_repair_undoes_no_write(play):
    async def scene(ring):
        point = ring.coordinator.replicator.committed(0)
        late = Mend(0, point, {RowId(TABLE, b"key03"): Image(5, b"\0\0\0\5first")})
        await ring.put(b"key03", b"second")
        node = ring.world.nodes[ring.leader]
        assert node.call(late)
        await asyncio.sleep(10)
        assert not node.call(late), "the log has been trimmed past it"
        assert ring.values(ring.leader)[b"key03"] == b"second"

    play(scene)


def test_a_leader_that_wrote_over_a_lost_row_is_repaired(play):
    """Its followers cannot insert a row that they have, and so cannot follow until then."""

    async def scene(ring):
        ring.damage(ring.leader, DAMAGE[Damage.MISSING])
        with pytest.raises(OutcomeUnknownError):
            await ring.put(b"key03", b"second")
        assert (await ring.scrub()).findings == {Finding(ring.leader, TABLE, Damage.MISSING, True): 1}
        await ring.put(b"key04", b"second")
        await asyncio.sleep(1)
        # The write was never acknowledged, so it may go with the leader's log.
        assert {ring.values(node)[b"key03"] for node in ring.route.members} in ({b"first"}, {b"second"})

    play(scene)


def test_a_deleted_table_that_is_half_cleared_is_no_damage(play):
    async def scene(ring):
        await commit_schema(ring.coordinator, SchemaVersion(TABLE, DELETED_VERSION))
        await asyncio.sleep(1)
        assert await purge_node(ring.network, "a", ring.follower) == ROWS
        report = await ring.scrub()
        assert (report.findings, report.unchecked) == ({}, set())

    play(scene)


class ScrubbedLedger(Ledger):
    """Scrubs without a pause through failovers, snapshots, transactions and schema changes."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.alarms = Counter()

    def clients(self, process):
        return super().clients(process) + ([self.scrubber()] if process == "api1" else [])

    async def scrubber(self):
        topology, network = self.process("worker")
        while self.is_storming:
            for range_id in topology.routes:
                report = await RangeScrub(topology, network, range_id, 20).run(unpaced)
                self.alarms += report.findings
                self.world.seen["scrubbed rows"] += report.row_count

    async def audit(self):
        return await super().audit() + [f"false alarm: {alarm}" for alarm in self.alarms]


@pytest.mark.exhaustive
@pytest.mark.timeout(900)
def test_a_storm_raises_no_false_alarm(nodes):
    seen = check_seeds(ScrubbedLedger, range(8), nodes, 3)
    assert seen["scrubbed rows"] > 2000
    assert seen["ReadPiece", "ok"] == 0


@pytest.mark.long
def test_without_rewinding_a_storm_raises_false_alarms(nodes):
    source = function_source()
    broken = source.replace("piece_at(in_range, visible,", "piece_at(in_range, 1000000,").replace(
        "    FOR i IN 1 .. cardinality(keys) LOOP\n        UPDATE log", "FOR i IN 1 .. 0 LOOP UPDATE log"
    )
    assert some_seed_shows("false alarm", ScrubbedLedger, nodes, broken)
