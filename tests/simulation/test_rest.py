"""An idle cluster does less, and still notices what happens to it."""

import asyncio

import pytest

from storeengine.leader.duties import Policy
from storeengine.leader.feeds import Feeder
from storeengine.leader.upkeep import REST_AFTER_S, TICK_S, Upkeep
from storeengine.nodes.calls import Probe
from storeengine.nodes.detector import UNUSED_AFTER_S, Detector
from storeengine.operations.storage.rows import feed_of
from tests.simulation.schedule import POLICY
from tests.simulation.virtual_time import run_in_virtual_time


class CountingLinks:
    calls = 0

    def send(self, *_):
        self.calls += 1
        reply = asyncio.get_running_loop().create_future()
        reply.set_result({})
        return reply

    async def calls_within(self, seconds):
        before = self.calls
        await asyncio.sleep(seconds)
        return self.calls - before


def test_a_process_that_calls_no_node_probes_half_as_often():
    async def story():
        links = CountingLinks()
        network = Detector(links, 0.5)
        network.watch({"n1": "a"})
        await asyncio.sleep(UNUSED_AFTER_S + 1.2)
        assert await links.calls_within(4) == 4
        await network.send("a", "n1", Probe(), 60)
        await asyncio.sleep(1)
        assert await links.calls_within(4) == 8
        network.watch({})

    run_in_virtual_time(story())


def test_a_write_or_a_crash_ends_the_engines_rest(play):
    async def scene(calm):
        calm.upkeep.cancel()
        upkeep = Upkeep(*calm.process("resting"), calm.control, calm.note, POLICY)

        async def rests_after(seconds):
            for _ in range(round(seconds / TICK_S)):
                await asyncio.sleep(TICK_S)
                upkeep.tick()
            return upkeep.is_at_rest

        assert await rests_after(4 * REST_AFTER_S)
        await calm.put(calm.near)
        assert not await rests_after(1)
        assert await rests_after(4 * REST_AFTER_S)
        leader = calm.control.routes[0].leader
        calm.world.crashed = {leader}
        assert not await rests_after(1.5)
        assert calm.control.routes[0].leader != leader
        assert not await rests_after(4 * REST_AFTER_S)
        await upkeep.stop()

    play(scene)


@pytest.mark.parametrize("has_trickle", [False, True])
def test_neither_an_index_nor_a_trickle_of_writes_keeps_large_entries_in_the_log(play, has_trickle):
    async def scene(calm):
        calm.upkeep.cancel()
        upkeep = Upkeep(*calm.process("patient"), calm.control, calm.note, Policy())
        feeds = [feed_of(calm.table, index) for index in calm.table.definition.global_indexes]
        feeder, ends = Feeder(calm.shared.coordinator, feeds.copy), []
        await calm.put(calm.near, "large", text="x" * 100_000)
        for second in range(130):
            await asyncio.sleep(1)
            health = upkeep.tick()
            for one in health.ranges:
                feeder.wake(one.route.range_id, one.committed)
            if has_trickle and second % 10 == 0:
                await calm.put(calm.near, str(second))
            ends.append(health.ranges[1].committed)
        await asyncio.gather(upkeep.stop(), feeder.stop())
        for node in calm.world.nodes.values():
            assert node.query("SELECT count(*) FROM log WHERE length(value) > 100000") == [(0,)]
        assert has_trickle or ends[-70] == ends[-1]

    play(scene)
