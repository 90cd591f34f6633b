"""Publishes a process's flows twice a second, but only while somebody is watching.

It reads the ledger and nothing reads back: neither a watcher nor the control database can hold up a write.
"""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta

import msgspec
from django.db import DatabaseError, connection, transaction
from django.db.models.functions import Now

from console.common.database import in_control_database
from console.common.notifications import Topic, notify
from console.operate.replication.crossings import Crossings
from console.operate.replication.models import FlowReport
from console.operate.replication.reports import Report, Reporter, full_name
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table
from storeengine.nodes.flows import Ledger

logger = logging.getLogger(__name__)

INTERVAL_S = 0.5
WATCH_LASTS_S = 4.0
# A process that has ended keeps its share of the totals for this long.
KEPT_FOR = timedelta(days=1)
_TIDY_S = 60.0
ONLY_ENGINES = "regions"
"""The subject of a watcher who wants only what crosses between Regions."""


class FlowPublisher:
    def __init__(
        self, ledger: Ledger, tables: Callable[[], Sequence[Table]], crossings: Crossings | None = None
    ) -> None:
        self._crossings = crossings
        self._id = uuid.uuid4()
        self._ledger = ledger
        self._tables = tables
        self._reporter = Reporter(ledger, self._id.hex[:8])
        self._watched_until = 0.0
        self._asked = asyncio.Event()

    async def hear_watcher(self, subject: str) -> None:
        """The loader of Topic.WATCHERS. A call without a subject is a new connection, not a watcher."""
        if subject and (subject != ONLY_ENGINES or self._crossings):
            self._watched_until = time.monotonic() + WATCH_LASTS_S
            self._asked.set()

    async def run(self) -> None:
        published: Report | None = None
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(INTERVAL_S if self._is_watched else _TIDY_S):
                    await self._asked.wait()
            names = self._table_names()
            self._forget_deleted(names)
            if self._is_watched:
                report = self._reporter.report(time.time(), names)
                report.links = self._crossings.report(time.time()) if self._crossings else None
                if self._asked.is_set() or report != published:
                    self._asked.clear()
                    await self._publish(report)
                    published = report
            else:
                self._asked.clear()

    @property
    def _is_watched(self) -> bool:
        return time.monotonic() < self._watched_until

    def _table_names(self) -> dict[int, str]:
        """Local index entries and stream records travel with their item, so they do not count again."""
        return {
            table.storage_id(index): full_name(table.sandbox, table.region, table.name)
            for table in self._tables()
            for index in (None, *table.definition.global_indexes)
        }

    def _forget_deleted(self, names: dict[int, str]) -> None:
        # The engine loop may carry a new table's rows before this process's catalog has the table.
        before = time.time() - _TIDY_S
        flows = self._ledger.flows
        self._ledger.forget(key for key in flows if key[2] not in names and flows[key].last_at < before)
        if self._crossings:
            self._crossings.keep_only(names)

    async def _publish(self, report: Report) -> None:
        try:
            await in_control_database(_store, self._id, report)
        except (UnavailableError, DatabaseError) as error:
            logger.debug("Not publishing flows: %s", error)


@transaction.atomic
def _store(process: uuid.UUID, report: Report) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL synchronous_commit = off")
    row = FlowReport(process=process, reported_at=Now(), document=msgspec.to_builtins(report))
    if not FlowReport.objects.filter(process=process).update(reported_at=Now(), document=row.document):
        row.save(force_insert=True)
        FlowReport.objects.filter(reported_at__lt=Now() - KEPT_FOR).delete()
    notify(Topic.FLOWS)
