import asyncio
from dataclasses import replace

import pytest

from storeengine.errors import UnavailableError
from storeengine.leader import topology
from storeengine.leader.coordinator import Coordinator
from storeengine.leader.topology import Route
from storeengine.nodes.calls import Accept, Drop, Promise, Promote, Read
from storeengine.nodes.records import LOG_START, Outcome, RowId, Shipment, Span
from tests.simulation import schedule
from tests.simulation.lists import TABLE
from tests.simulation.moves import FarMove, Moves
from tests.simulation.schedule import check_seeds, some_seed_shows
from tests.simulation.virtual_time import run_in_virtual_time

SEEDS = (1, 2)
ROW = RowId(TABLE.table_id, b"key")


def test_schedules_with_moves_keep_the_guarantees(five_nodes):
    seen = check_seeds(Moves, SEEDS, five_nodes, 3)
    assert seen["add", "ok"] > 30 * len(SEEDS)
    for case in ["move", "cancel", "wipe", "failover", ("Install", "ok"), ("Drop", "ok")]:
        assert seen[case] >= 1, case


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("replica_count", "seeds"), [(3, range(100, 500)), (1, range(50)), (2, range(50))])
def test_many_schedules_with_moves(five_nodes, replica_count, seeds):
    seen = check_seeds(Moves, seeds, five_nodes, replica_count)
    assert seen["move"] > len(seeds)
    assert seen["abandoned"]


def test_with_one_majority_in_the_joint_step_the_checker_objects(five_nodes, monkeypatch):
    def either(route, nodes):
        return any(topology._is_majority(nodes, members) for members in (route.members, route.incoming))

    assert check_seeds(FarMove, range(1), five_nodes, 3)["abandoned"]
    monkeypatch.setattr(Route, "is_quorum", either)
    assert some_seed_shows("lost", FarMove, five_nodes)


class Calm(Moves):
    """One row in range 0, and no faults."""

    async def start(self):
        self.tasks = [asyncio.create_task(one) for one in (self.engine("engine"), self.worker("1"))]
        self.coordinator = Coordinator(*self.process("api"))
        await self.coordinator.write(self.coordinator.caller(), 0, TABLE, {ROW: b"\0\0\0\1x"})
        self.first = self.control.routes[0]
        self.spare = tuple(node for node in self.zone_of if node not in self.first.members)

    async def move_to(self, members):
        self.revise(self.control.routes[0], target=members)
        await asyncio.sleep(8)
        assert self.control.routes[0].members == members

    async def peek(self, route):
        """An eventually consistent read by a new process that knows only this route."""
        view, network = self.process("stale")
        view.routes[0] = route
        coordinator = Coordinator(view, network)
        (rows,) = await coordinator.read(coordinator.caller(), 0, TABLE, [Span(*ROW)], consistent=False)
        return [row.value[4:] for row in rows]


@pytest.fixture
def calmly(five_nodes):
    def run(story, replica_count=3):
        async def tell():
            calm = Calm(0, five_nodes, replica_count)
            await calm.start()
            await story(calm)

        for node in five_nodes.values():
            node.reset()
        run_in_virtual_time(tell())

    return run


def test_a_dropped_or_empty_replica_is_never_read(calmly):
    async def story(calm):
        await calm.move_to(calm.spare[:1])
        assert calm.rows(calm.first.leader, 0) == []
        assert calm.control.routes[0].former == (calm.first.members,)
        for members in (calm.first.members, calm.spare[1:2]):
            with pytest.raises(UnavailableError):
                await calm.peek(replace(calm.first, members=members))
        assert await calm.peek(calm.control.routes[0]) == [b"x"]

    calmly(story, replica_count=1)


def test_a_range_returns_to_a_node_that_dropped_it_and_a_late_drop_is_refused(calmly):
    async def story(calm):
        leaver = calm.first.members[0]
        node = calm.world.nodes[leaver]
        await calm.move_to((*calm.first.members[1:], calm.spare[0]))
        dropped = node.call(Read(0)).state
        assert dropped.last == LOG_START
        assert dropped.promised > calm.first.epoch
        assert node.call(Accept(0, calm.first.epoch, Shipment(LOG_START))).outcome is Outcome.FENCED

        await calm.move_to(calm.first.members)
        node.call(Drop(0, dropped.promised))
        assert calm.rows(leaver, 0) == calm.rows(calm.first.members[1], 0) != []

    calmly(story)


def test_a_range_can_grow_and_shrink(calmly):
    async def story(calm):
        await calm.move_to((*calm.first.members, *calm.spare[:2]))
        await calm.move_to(calm.spare[:1])
        assert await calm.peek(calm.control.routes[0]) == [b"x"]

    calmly(story, replica_count=1)


def test_a_joint_step_is_abandoned_when_its_newcomers_die(calmly):
    async def story(calm):
        wanted = (calm.first.leader, *calm.spare)
        calm.world.crashed = set(calm.spare)
        await calm.control.amend(replace(calm.first, incoming=wanted, target=wanted))
        await asyncio.sleep(3)
        await calm.coordinator.write(calm.coordinator.caller(), 0, TABLE, {ROW: b"\0\0\0\1y"})
        calm.world.heal()
        await calm.move_to(wanted)
        assert await calm.peek(calm.control.routes[0]) == [b"y"]

    calmly(story)


def test_a_handover_sticks_until_it_is_undone(calmly):
    async def story(calm):
        preferred, second, third = calm.first.members
        for wish, leader in [
            ({"resting": (preferred,)}, second),
            ({"pinned": third}, third),
            ({"resting": (), "pinned": ""}, preferred),
        ]:
            calm.revise(calm.control.routes[0], **wish)
            await asyncio.sleep(10)
            assert calm.control.routes[0].leader == leader

    calmly(story)


def test_the_leader_of_an_epoch_is_not_dropped_in_it(five_nodes):
    node = five_nodes["n1"]
    node.reset()
    node.call(Promise(0, 1))
    leading = node.call(Promote(0, 1))
    assert node.call(Drop(0, 1)) == leading


def test_a_slow_copy_ends_though_the_log_is_trimmed_under_it(calmly, monkeypatch):
    monkeypatch.setattr(schedule, "POLICY", replace(schedule.POLICY, newcomer_retention_entries=30))

    async def story(calm):
        async def write(rows):
            await calm.coordinator.write(calm.coordinator.caller(), 0, TABLE, rows)

        # Three seconds of copying for each piece, in which the log turns over.
        await write({RowId(TABLE.table_id, b"%d" % n): b"\0\0\0\1" + b"x" * 3000 for n in range(40)})
        for number in range(160):
            await asyncio.sleep(0.1)
            await write({ROW: b"\0\0\0\1%d" % number})
            if number == 20:
                calm.revise(calm.control.routes[0], target=calm.spare[:1])
        assert calm.control.routes[0].members == calm.spare[:1]
        assert len(calm.rows(calm.spare[0], 0)) == 41
        await asyncio.sleep(1)
        assert await calm.peek(calm.control.routes[0]) == [b"159"]

    calmly(story, replica_count=1)
