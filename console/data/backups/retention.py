"""Removing the history that has left its table's period, and the system backups that have expired."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.db import transaction

from console.cluster import runtime
from console.cluster.catalog.backups import entries as backups
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from storeengine import regions
from storeengine.errors import BackupInUseError, OutcomeUnknownError, StaleSchemaError, UnavailableError
from storeengine.items.schema import Table
from storeengine.operations.history.reading import History
from storeengine.operations.history.window import unreadable_through
from storeengine.ring.tokens import RANGE_COUNT

logger = logging.getLogger(__name__)

_TRIMS_PER_PERIOD = 48
"""A trim goes through every key of a history. With this many, losing a day makes one due at once."""


def trim_histories(should_stop: Callable[[], bool]) -> None:
    trimmed = dict(
        CatalogEntry.everywhere.filter(has_recovery=True).values_list("id", "history_trimmed_through")
    )
    for table in tables.everywhere(has_recovery=True, deleting=False):
        now = time.time()
        if is_due(table, trimmed.get(table.id, 0), now):
            try:
                with regions.place_of(table):
                    trim_table(table.id, now, should_stop)
            except (StaleSchemaError, OutcomeUnknownError, UnavailableError) as error:
                logger.warning("The history of %s is trimmed later: %s", table.name, error)


def is_due(table: Table, trimmed_through: float, now: float) -> bool:
    if (recovery := table.definition.recovery) is None:
        return False
    excess_s = unreadable_through(recovery, now) - max(trimmed_through, table.created_at)
    return excess_s >= recovery.days * 24 * 3600 / _TRIMS_PER_PERIOD


def trim_table(table_id: int, now: float, should_stop: Callable[[], bool]) -> None:
    with transaction.atomic():
        # A restore that starts after this lock is refused a moment that is trimmed here.
        table = tables.with_id(table_id, lock=True)
        if table is None or (recovery := table.definition.recovery) is None:
            return
        needed = (origin.taken_at - 1 for _, origin in backups.restoring_from(table))
        through = min([unreadable_through(recovery, now), *needed])
    for range_id in range(RANGE_COUNT):
        start: bytes | None = b""
        while start is not None:
            if should_stop():
                return
            _, start = runtime.run(partial(_trim, table, int(through * 1e6), range_id, start))
    CatalogEntry.objects.filter(id=table.id).update(history_trimmed_through=through)


async def _trim(
    table: Table, through_us: int, range_id: int, start: bytes, cluster: ClusterClient
) -> tuple[int, bytes | None]:
    return await History(cluster.stores.intents, table).trim(through_us, range_id, start)


def expire_backups() -> None:
    for entry in backups.expired():
        with regions.place_of(entry), suppress(BackupInUseError):
            backups.mark_deleted(entry.label)
