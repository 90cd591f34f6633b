"""Damaged bodies of every operation, through the endpoint. FUZZ_SEED picks another series of them."""

import gc
import os
import random
import sys
import time
from collections import Counter

import orjson
import psutil
import pytest

from storeengine.operations.dispatch import OPERATIONS
from tests.fuzz.backend import WholeBackend
from tests.fuzz.corpus import prepare
from tests.fuzz.damage import Damage
from tests.support.endpoint import Endpoint

MAX_CPU_S = 2
LONG_RUN_S = 600
ROUND_REQUESTS = 1000
# Room for the bounded caches of parsed expressions, and for the allocator's spare pages.
MAX_NEW_OBJECTS = 50_000
MAX_NEW_BYTES = 64 << 20


class Fuzzer:
    """One endpoint serves the whole run, so that whatever it leaks adds up. Only its tables are reset."""

    def __init__(self, backend, corpus):
        self.backend = backend
        self.corpus = corpus
        self.endpoint = Endpoint(backend=backend)
        self.chance = random.Random(os.environ.get("FUZZ_SEED", "0"))
        self.damage = Damage([request for _, request in corpus], self.chance)
        self.statuses = Counter()
        self.slowest_s = 0

    async def send(self, operation, body):
        self.backend.restore()
        self.endpoint.observed.clear()
        writes, started = self.backend.writes, time.thread_time()
        reply = await self.endpoint.post(operation, body)
        self.slowest_s = max(self.slowest_s, time.thread_time() - started)
        case = f"{operation} of {len(body)} bytes: {body[:2000]!r}"
        assert reply.status in (200, 400, 413), case
        assert reply.status == 200 or self.backend.writes == writes, case
        assert self.slowest_s < MAX_CPU_S, case
        self.statuses[reply.status] += 1
        return reply

    async def round(self):
        for operation, request in self.chance.choices(self.corpus, k=ROUND_REQUESTS):
            await self.send(operation, self.damage.body(request))


@pytest.fixture
async def fuzzer():
    backend = WholeBackend()
    corpus = await prepare(backend.operations.call)
    backend.save()
    return Fuzzer(backend, corpus)


def memory():
    gc.collect()
    return sys.getallocatedblocks(), psutil.Process().memory_info().rss


async def check(fuzzer, goes_on):
    await fuzzer.round()
    objects, size_bytes = memory()
    while goes_on():
        await fuzzer.round()
    objects_after, bytes_after = memory()
    sys.stdout.write(
        f"{fuzzer.statuses.total():,} requests {dict(fuzzer.statuses)}, slowest {fuzzer.slowest_s:.3f} s, "
        f"{objects_after - objects:+,} objects, {bytes_after - size_bytes:+,} bytes\n"
    )
    assert objects_after - objects < MAX_NEW_OBJECTS
    assert bytes_after - size_bytes < MAX_NEW_BYTES
    assert min(fuzzer.statuses[200], fuzzer.statuses[400]) > fuzzer.statuses.total() / 10


async def test_every_operation_has_a_valid_request(fuzzer):
    assert {operation for operation, _ in fuzzer.corpus} == set(OPERATIONS)
    for operation, request in fuzzer.corpus:
        reply = await fuzzer.send(operation, orjson.dumps(request))
        assert reply.status == 200, (request, reply.json)
        assert b'"Error"' not in reply.body, (request, reply.json)


async def test_a_short_run(fuzzer):
    await check(fuzzer, lambda: fuzzer.statuses.total() < 5 * ROUND_REQUESTS)


@pytest.mark.exhaustive
@pytest.mark.timeout(2 * LONG_RUN_S)
async def test_ten_minutes(fuzzer):
    ends = time.monotonic() + LONG_RUN_S
    await check(fuzzer, lambda: time.monotonic() < ends)
