"""When a read of a global index waits for its feed, and how long logs are kept for stale reads."""

import asyncio

from storeengine import sandboxes
from storeengine.leader.duties import Policy
from storeengine.leader.feeds import Feeder
from storeengine.leader.past import LOG_MARGIN_S, Past, Staleness
from storeengine.leader.upkeep import Upkeep
from storeengine.operations.storage.own_writes import BEHIND_S, MAX_WAIT_S, OwnWrites
from storeengine.operations.storage.rows import feed_of
from tests.simulation.calm import key


def now():
    return asyncio.get_running_loop().time()


def test_a_read_waits_for_earlier_writes_but_not_under_a_fault_or_a_backlog(play):
    async def scene(calm):
        coordinator, faults = calm.shared.coordinator, set()
        calm.shared.own_writes = OwnWrites(coordinator, faults.__contains__)
        index = calm.table.definition.global_indexes[0]
        feeder, names = Feeder(coordinator, [feed_of(calm.table, index)].copy), iter(range(1000))

        async def write():
            await calm.put(calm.near, str(next(names)), **{one.name: "x" for one in index.keys.attributes})

        async def feed(after_s=0):
            await asyncio.sleep(after_s)
            await feeder.drain(0, coordinator.replicator.committed(0).position)

        async def scan():
            began = now()
            entries = calm.store.scan(calm.table, None, consistent=False, wanted=None, index=index)
            return len([one async for one in entries]), round(now() - began)

        await write()
        assert (await asyncio.gather(scan(), feed(1)))[0] == (1, 1)
        assert await scan() == (1, 0)

        faults.add(calm.table.storage_id(index))
        await write()
        assert await scan() == (1, 0)
        faults.clear()

        assert await scan() == (1, MAX_WAIT_S)
        for pause_s in (0, BEHIND_S - 0.5, 0.7, 3 * BEHIND_S):
            await asyncio.sleep(pause_s)
            await write()
            assert await scan() == (1, 0)
        await feed()

        await write()
        reading = asyncio.create_task(scan())
        await feed(1)
        await write()
        assert await reading == (7, 1)

    play(scene)


def test_a_log_is_kept_for_as_long_as_stale_reads_need_it_and_no_longer(play):
    async def scene(calm):
        calm.upkeep.cancel()
        upkeep = Upkeep(*calm.process("eager"), calm.control, calm.note, Policy(idle_after_s=1))
        past = calm.shared.past = Past(calm.shared.coordinator, calm.shared.coordinator._network)
        await past.want({sandboxes.DEFAULT: Staleness(20)})
        upkeep.kept_s = 20 + LOG_MARGIN_S

        async def is_seen_after(seconds):
            for _ in range(seconds):
                upkeep.tick()
                await asyncio.sleep(1)
            return await calm.store.get(calm.table, key(calm.near), consistent=False) is not None

        def logged():
            return {node.query("SELECT count(*) FROM log WHERE length(value) > 9000")[0][0] for node in nodes}

        nodes = calm.world.nodes.values()
        await is_seen_after(1)
        await calm.put(calm.near, text="x" * 10_000)
        # Or the indexes' cursors would keep the log.
        feeds = [feed_of(calm.table, index) for index in calm.table.definition.global_indexes]
        coordinator = calm.shared.coordinator
        await Feeder(coordinator, feeds.copy, 1).drain(0, coordinator.replicator.committed(0).position)
        assert not await is_seen_after(18)
        assert await is_seen_after(3)
        await is_seen_after(15)
        assert logged() == {0}
        await upkeep.stop()

    play(scene)
