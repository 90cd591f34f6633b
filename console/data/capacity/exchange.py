"""Once a second a process stores what it used, and learns what the others did.

The same samples serve the charts and the sharing of buckets. While the control database is down a process
keeps its samples, hears nobody, and so takes the whole rate.
"""

import asyncio
import logging
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import time

from django.db import DatabaseError

from console.common.clock import SET_BACK_S
from console.common.database import in_control_database
from console.common.loops import running
from console.data.capacity.models import UsageSample
from storeengine.capacity.limits import Direction
from storeengine.capacity.throttler import Throttler
from storeengine.capacity.usage import LaneId, Usage
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table

logger = logging.getLogger(__name__)

BACKLOG_SAMPLES = 5000
_PAST_THE_SECOND_S = 0.01
_LAST_TRADE_TIMEOUT_S = 0.5
# Every process asks this each second, and the ORM takes longer to write it than the server to answer.
_OF_OTHERS = "SELECT * FROM capacity_usagesample WHERE at = %s AND span_s = 1 AND recorder <> %s"

_Others = dict[LaneId, list[Usage]]


class Exchange:
    """Use it from the event loop that uses the throttler."""

    def __init__(self, throttler: Throttler, tables: Callable[[], list[Table]]) -> None:
        self._throttler = throttler
        self._tables = tables
        self._id = uuid.uuid4()
        self._second = 0
        self._unstored: deque[UsageSample] = deque(maxlen=BACKLOG_SAMPLES)
        self._second_ended = asyncio.Event()
        self.take_lags: Callable[[], Mapping[int, float]] = dict
        """Set by the process that feeds the global indexes."""

    async def run(self) -> None:
        """Work until cancelled, and then store the rest."""
        try:
            # Two loops, so that seconds stay apart while the control database is slow.
            async with running(self._keep_trading()):
                while True:
                    await asyncio.sleep(1 - time() % 1 + _PAST_THE_SECOND_S)
                    self.end_second(int(time()) - 1)
        except asyncio.CancelledError:
            self.end_second(int(time()))
            if self._unstored:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LAST_TRADE_TIMEOUT_S):
                        await self.trade()
            raise

    def end_second(self, second: int) -> None:
        # A second that is stored already would be taken for a repeat, unless it comes under a new id.
        if second < self._second - SET_BACK_S:
            self._id, self._second = uuid.uuid4(), 0
        self._second = max(second, self._second + 1)
        for index_id, lag_s in self.take_lags().items():
            self._throttler.usage[LaneId(index_id, Direction.WRITE)].lag_s = lag_s
        self._unstored.extend(
            UsageSample.of(lane, usage, at=self._second, span_s=1, recorder=self._id)
            for lane, usage in self._throttler.take_usage().items()
        )
        self._second_ended.set()

    async def trade(self) -> None:
        samples, others = list(self._unstored), _Others()
        self._unstored.clear()
        try:
            # The others are storing the last second just now. The one before it is complete.
            others = await in_control_database(self._store_and_load, samples, self._second - 1)
        except UnavailableError as error:
            logger.debug("Keeping %d usage samples for later: %s", len(samples), error)
            self._unstored = deque([*samples, *self._unstored], maxlen=BACKLOG_SAMPLES)
        except DatabaseError as error:
            logger.warning("The control database refused %d usage samples: %s", len(samples), error)
        self._throttler.share(self._tables(), others)

    async def _keep_trading(self) -> None:
        while True:
            await self._second_ended.wait()
            self._second_ended.clear()
            await self.trade()

    def _store_and_load(self, samples: list[UsageSample], second: int) -> _Others:
        UsageSample.objects.bulk_create(samples, ignore_conflicts=True)
        others: _Others = defaultdict(list)
        for sample in UsageSample.objects.raw(_OF_OTHERS, [second, self._id]):
            others[sample.lane].append(sample.add_to(Usage()))
        return others
