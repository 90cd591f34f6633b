import asyncio

import psutil

from console.common import memory_upkeep


def resident_mb():
    return psutil.Process().memory_info().rss >> 20


async def test_memory_returns_though_it_was_in_use_at_the_first_tries(monkeypatch):
    monkeypatch.setattr(memory_upkeep, "LOOK_EVERY_S", 0.001)
    tried = asyncio.Event()
    giving = asyncio.create_task(memory_upkeep.give_back(tried.set))
    await asyncio.sleep(0)
    pieces = [b"x" * size for size in [100_000] * 2000]
    # The C library returns only the end of its heap by itself, and these stand in the way.
    survivors = pieces[49::50]
    for _ in range(3):
        tried.clear()
        await tried.wait()
    large_mb = resident_mb()

    del pieces
    async with asyncio.timeout(60):
        while resident_mb() > large_mb - 150:
            await asyncio.wait([giving], timeout=0.01)
    giving.cancel()
    del survivors
