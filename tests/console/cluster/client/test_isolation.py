import asyncio

import pytest

from console.cluster.client.isolation import SILENCE_S, Isolation
from console.common.loops import running
from tests.simulation.virtual_time import run_in_virtual_time


@pytest.mark.parametrize("others_reach_it", [False, True])
def test_a_process_stops_only_while_it_alone_is_cut_off(others_reach_it):
    back_at = 5 * SILENCE_S

    def now():
        return asyncio.get_running_loop().time()

    async def beats():
        return {"n1": 7, "n2": int(now()) if others_reach_it or now() >= back_at else 0}

    async def reload():
        return now() >= back_at

    async def story():
        isolation, seen = Isolation(beats, reload), []
        async with running(isolation.watch()):
            while now() < 2 * back_at:
                await asyncio.sleep(0.1)
                seen.append(isolation.is_cut_off)
        return seen

    seen = run_in_virtual_time(story())
    assert (seen[0], any(seen), seen[-1]) == (False, others_reach_it, False)
