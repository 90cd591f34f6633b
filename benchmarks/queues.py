"""Whether a receive slows down as the backlog grows: `python -m benchmarks.queues [MESSAGES]`.

It fills one queue with 1,000 messages and another with MESSAGES (100,000 by default), and times receives of
ten from each in turn. Then it drains the larger to 1,000 and compares again, which shows what the rows of
deleted messages cost. It calls the engine directly, so that HTTP does not hide a difference.
The exit status is 1 if a median is more than twice that of the small queue.
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import django

from storeengine.queues.messages import Content, Draft
from storeengine.queues.service import Queues
from tests.support.cluster import Cluster

SMALL = 1000
RECEIVES = 300
MAX_RATIO = 2.0
FILL_BATCH = 100
CLIENTS = 8

_DRAFT = Draft(Content("x" * 200))


async def _repeat(times: int, work: Callable[[], Awaitable[object]]) -> None:
    turns = iter(range(times))

    async def client() -> None:
        for _ in turns:
            await work()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))


async def _fill(queues: Queues, name: str, messages: int) -> None:
    await queues.create(name)
    await _repeat(messages // FILL_BATCH, lambda: queues.send(name, [_DRAFT] * FILL_BATCH))


async def _consume(queues: Queues, name: str) -> tuple[int, float]:
    """Receive and delete up to ten messages. Returns their number, and the seconds that the receive took."""
    began = time.perf_counter()
    messages = await queues.receive(name, 10)
    seconds = time.perf_counter() - began
    for failure in filter(None, await queues.delete(name, [message.receipt for message in messages])):
        raise failure
    return len(messages), seconds


async def _compare(queues: Queues) -> float:
    seconds: dict[str, list[float]] = {"small": [], "large": []}
    for _ in range(RECEIVES):
        for name, samples in seconds.items():
            count, took_s = await _consume(queues, name)
            # A receive that found less did less, so each is charged for ten.
            samples.append(took_s * 10 / max(count, 1))
            await queues.send(name, [_DRAFT] * count)
    medians = {name: statistics.median(samples) for name, samples in seconds.items()}
    for name, samples in seconds.items():
        print(
            f"  {(await queues.counts(name)).waiting:>9,} waiting: median {1000 * medians[name]:.1f} ms, "
            f"mean {1000 * statistics.mean(samples):.1f} ms ({medians[name] / medians['small']:.2f} times)",
            flush=True,
        )
    return medians["large"] / medians["small"]


async def _measure(messages: int) -> float:
    # Importable only once Django is set up.
    from console.cluster.client.parts import ClusterClient

    cluster = ClusterClient("console")
    async with cluster.connected():
        queues, began = cluster.queues, time.monotonic()
        await _fill(queues, "small", SMALL)
        await _fill(queues, "large", messages)
        print(f"Filled in {time.monotonic() - began:.0f} s. A receive of ten messages:", flush=True)
        full, began = await _compare(queues), time.monotonic()
        await _repeat((messages - SMALL) // 10, lambda: _consume(queues, "large"))
        print(f"Drained the larger in {time.monotonic() - began:.0f} s:", flush=True)
        return max(full, await _compare(queues))


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("messages", type=int, nargs="?", default=100_000)
    messages = parser.parse_args().messages
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        cluster = Cluster(Path(folder), "--no-demo", "--nodes", 3)
        try:
            os.environ.update(cluster.start().settings, DJANGO_SETTINGS_MODULE="console.settings")
            django.setup()
            return int(asyncio.run(_measure(messages)) > MAX_RATIO)
        finally:
            cluster.remove()


if __name__ == "__main__":
    sys.exit(main())
