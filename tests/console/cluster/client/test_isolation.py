import asyncio
from types import SimpleNamespace

import pytest

from console.cluster.client.isolation import LONG_FREEZE_S, SILENCE_S, Isolation
from console.cluster.client.parts import ClusterClient
from console.common.loops import running
from console.common.notifications import Topic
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


@pytest.mark.parametrize("hears_first", [False, True])
def test_after_a_long_freeze_it_serves_only_once_it_has_reloaded(monkeypatch, hears_first):
    clock, reloads = [0.0], []
    monkeypatch.setattr("console.cluster.client.isolation.time", SimpleNamespace(monotonic=lambda: clock[0]))

    async def beats():
        return {}

    async def story():
        async def reload():
            reloads.append(isolation.is_cut_off)
            return True

        isolation = Isolation(beats, reload)
        async with running(isolation.watch()):
            await asyncio.sleep(1)
            seen = [isolation.is_cut_off]
            clock[0] += LONG_FREEZE_S + 1
            if hears_first:
                isolation.heard()
            seen.append(isolation.is_cut_off)
            await asyncio.sleep(0.1 if hears_first else SILENCE_S)
            return [*seen, isolation.is_cut_off]

    assert (run_in_virtual_time(story()), reloads) == ([False, True, False], [True])


async def test_the_console_reloads_its_tables_only_after_a_long_pause(monkeypatch):
    clock, loads = [0.0], []
    monkeypatch.setattr("console.cluster.client.parts.time", SimpleNamespace(monotonic=lambda: clock[0]))

    async def load(_):
        loads.append(clock[0])

    client = SimpleNamespace(_called_at=0.0, loaders=dict.fromkeys((Topic.TABLES, Topic.QUEUES), load))
    for pause_s in (LONG_FREEZE_S, LONG_FREEZE_S, LONG_FREEZE_S + 1, 1):
        clock[0] += pause_s
        await ClusterClient.catch_up(client)
    assert loads == [3 * LONG_FREEZE_S + 1] * 2
