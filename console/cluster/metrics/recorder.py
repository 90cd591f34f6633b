"""Counts an `api` process's requests in memory, and stores each second once it is over."""

import asyncio
import logging
import uuid
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from time import time

from django.db import DatabaseError

from console.cluster.metrics.models import Sample, Total
from console.cluster.metrics.tally import Tally
from console.common.clock import SET_BACK_S
from console.common.database import in_control_database
from console.common.notifications import Topic, notify
from storeengine import sandboxes
from storeengine.errors import UnavailableError

logger = logging.getLogger(__name__)

BACKLOG_S = 900
_PAST_THE_SECOND_S = 0.01
_LAST_FLUSH_TIMEOUT_S = 0.5


class Recorder:
    """Use it from one event loop."""

    def __init__(self) -> None:
        self._id = self._samples_id = uuid.uuid4()
        # By second and sandbox.
        self._seconds: defaultdict[tuple[int, int], Tally] = defaultdict(Tally)
        # The seconds that have left `_seconds`, stored or given up on.
        self._past = Tally()
        # Earlier seconds may be stored already, so they take no more requests, even if the clock slips back.
        self._first_open_second = 0

    def observe(self, operation: str, status: int, seconds: float, is_put_off: bool = False) -> None:
        second = max(int(time()), self._first_open_second)
        self._seconds[second, sandboxes.current()].count(status, seconds, is_put_off)

    def observe_served(self, second: int, sandbox: int, latencies: Mapping[int, int]) -> None:
        """Many requests that went well, by the bucket of their latency."""
        tally = self._seconds[max(second, self._first_open_second), sandbox]
        tally.merge(sum(latencies.values()), 0, 0, latencies.items())

    async def run(self) -> None:
        """Flush once a second until cancelled, and then once more."""
        try:
            while True:
                await asyncio.sleep(1 - time() % 1 + _PAST_THE_SECOND_S)
                await self._flush(before=int(time()))
        except asyncio.CancelledError:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_FLUSH_TIMEOUT_S):
                    await self._flush(before=max((second for second, _ in self._seconds), default=0) + 1)
            raise

    async def _flush(self, *, before: int) -> None:
        if before < self._first_open_second - SET_BACK_S:
            self._start_over(before)
        self._first_open_second = max(self._first_open_second, before)
        for key in [key for key in self._seconds if key[0] < before - BACKLOG_S]:
            self._past.add(self._seconds.pop(key))
        samples = [
            Sample.of(tally, at=second, span_s=1, recorder=self._samples_id, sandbox=sandbox)
            for (second, sandbox), tally in self._seconds.items()
            if second < before
        ]
        if not samples:
            return
        so_far = Tally()
        for tally in (self._past, *(self._seconds[sample.at, sample.sandbox] for sample in samples)):
            so_far.add(tally)
        try:
            await in_control_database(_store, samples, Total.of(so_far, at=before - 1, recorder=self._id))
        except UnavailableError as error:
            logger.debug("Keeping %d s of metrics for later: %s", len(samples), error)
        except DatabaseError as error:
            logger.warning("The control database refused %d s of metrics: %s", len(samples), error)
        else:
            self._past = so_far
            for sample in samples:
                del self._seconds[sample.at, sample.sandbox]

    def _start_over(self, now: int) -> None:
        """The seconds that come again would be taken for repeats under the old id."""
        self._samples_id, self._first_open_second = uuid.uuid4(), now
        for second, sandbox in [key for key in self._seconds if key[0] > now]:
            self._seconds[now, sandbox].add(self._seconds.pop((second, sandbox)))


def _store(samples: list[Sample], total: Total) -> None:
    Sample.objects.bulk_create(samples, ignore_conflicts=True)
    total.save()
    notify(Topic.METRICS)
