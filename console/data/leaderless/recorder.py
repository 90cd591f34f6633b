"""Counts what a process sees of leaderless tables in memory, and stores it once a second."""

import asyncio
import json
import logging
import uuid
from collections import Counter, defaultdict
from contextlib import suppress
from time import time

from django.db import DatabaseError

from console.common.clock import SET_BACK_S
from console.common.database import in_control_database
from console.data.leaderless.models import VERSION_COUNTS, Discard, ReadSample
from console.data.tables.versions import key_of
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table
from storeengine.leaderless.merging import Reading
from storeengine.leaderless.observer import Observer
from storeengine.leaderless.versions import Version

logger = logging.getLogger(__name__)

MAX_SHOWN_ITEM_BYTES = 16 << 10
SHOWN_DISCARDS = 200
BACKLOG_ROWS = 50_000
_REMEMBERED_DISCARDS = 10_000
_LAST_FLUSH_TIMEOUT_S = 0.5


class ConflictRecorder(Observer):
    """Use it from one event loop. While the control database is down it keeps up to BACKLOG_ROWS."""

    def __init__(self) -> None:
        self._id = uuid.uuid4()
        self._second = 0
        self._reads: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._samples: list[ReadSample] = []
        self._discards: list[Discard] = []
        # Only saves work: the database is what counts a version once.
        self._met: set[tuple[int, int, float]] = set()

    def read(self, table: Table, version_count: int) -> None:
        if version_count:
            self._reads[table.id][VERSION_COUNTS[min(version_count, len(VERSION_COUNTS)) - 1]] += 1

    def conflict(self, table: Table, reading: Reading) -> None:
        for version in reading.discarded:
            identity = table.id, version.dot, version.written_at
            if identity in self._met or len(self._discards) >= BACKLOG_ROWS:
                continue
            if len(self._met) >= _REMEMBERED_DISCARDS:
                self._met.clear()
            self._met.add(identity)
            self._discards.append(_discard(table, reading, version))
            if len(self._discards) > SHOWN_DISCARDS:
                self._discards[-SHOWN_DISCARDS - 1].content = ""

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(1 - time() % 1)
                await self.flush(round(time()) - 1)
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.flush(int(time())), _LAST_FLUSH_TIMEOUT_S)

    async def flush(self, second: int) -> None:
        """Store what has been seen since the last time, as part of `second`."""
        # A second that is stored already would be taken for a repeat, unless it comes under a new id.
        if second < self._second - SET_BACK_S:
            self._id, self._second = uuid.uuid4(), 0
        self._second = max(second, self._second + 1)
        self._samples += [
            ReadSample(at=self._second, span_s=1, recorder=self._id, table_id=table_id, **counts)
            for table_id, counts in self._reads.items()
        ]
        self._reads.clear()
        del self._samples[:-BACKLOG_ROWS]
        samples, discards = self._samples[:], self._discards[:]
        if not samples and not discards:
            return
        try:
            await in_control_database(_store, samples, discards)
        except (UnavailableError, DatabaseError) as error:
            logger.debug("Keeping the counts of conflicts for later: %s", error)
        else:
            del self._samples[: len(samples)], self._discards[: len(discards)]


def _discard(table: Table, reading: Reading, version: Version) -> Discard:
    item = version.item
    content = {
        "Key": key_of(table, reading),
        "Item": item.decode() if item and item.size <= MAX_SHOWN_ITEM_BYTES else None,
        "is_delete": item is None,
        "zone": version.zone,
    }
    return Discard(
        table_id=table.id,
        dot=f"{version.dot:x}",
        written_at=version.written_at,
        at=time(),
        content=json.dumps(content),
    )


def _store(samples: list[ReadSample], discards: list[Discard]) -> None:
    ReadSample.objects.bulk_create(samples, ignore_conflicts=True)
    Discard.objects.bulk_create(discards, ignore_conflicts=True, batch_size=1000)
