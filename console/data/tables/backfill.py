"""Filling new global indexes. Progress is stored after every piece, so any worker can take over."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from django.db import IntegrityError, transaction

from console.cluster import events, runtime
from console.cluster.catalog.tables import entries, members
from console.cluster.catalog.tables.models import Backfill
from console.cluster.client.parts import ClusterClient
from console.common.jobs.locks import exclusively
from storeengine import regions
from storeengine.errors import StaleSchemaError
from storeengine.items.schema import Index, Table, TableDefinition
from storeengine.leader.backfill import BackfillPoint, backfill_step
from storeengine.operations.storage.rows import feed_of
from storeengine.ring.tokens import RANGE_COUNT


def fill_new_indexes(should_stop: Callable[[], bool]) -> None:
    for table in entries.everywhere(builds_index=True):
        for index in table.definition.global_indexes:
            if index.state == "building" and table.status == "ACTIVE":
                # Either error means that the index or its table was deleted meanwhile.
                with (
                    regions.place_of(table),
                    exclusively(f"backfill {table.storage_id(index)}") as is_mine,
                    suppress(StaleSchemaError, IntegrityError),
                ):
                    if is_mine:
                        _fill(table, index, should_stop)


def _fill(table: Table, index: Index, should_stop: Callable[[], bool]) -> None:
    progress, _ = Backfill.objects.get_or_create(table_id=table.id, serial=index.serial)
    point: BackfillPoint | None = BackfillPoint(progress.range_id, bytes(progress.key), progress.rows_seen)
    while point is not None and point.range_id < RANGE_COUNT:
        Backfill.objects.filter(id=progress.id).update(
            range_id=point.range_id, key=point.key, rows_seen=point.rows_seen
        )
        if should_stop():
            return
        point = runtime.run(partial(_step, table, index, point))
    Backfill.objects.filter(id=progress.id).update(range_id=RANGE_COUNT)
    _activate_together(table, index)


@transaction.atomic
def _activate_together(table: Table, filled: Index) -> None:
    """Once every replica has filled it. Whoever sees it ACTIVE in one Region may use it in all."""
    locked = next((one for one in entries.locked_in_every_region(table.name) if one.id == table.id), None)
    building = [
        (member, index)
        for member in (members.replicas_of(locked) if locked else ())
        for index in member.definition.indexes
        if (index.name, index.state) == (filled.name, "building")
    ]
    done = Backfill.objects.filter(range_id=RANGE_COUNT)
    if all(done.filter(table_id=member.id, serial=index.serial).exists() for member, index in building):
        for member, index in building:
            with regions.place_of(member):
                entries.update(member.name, partial(_activate, member.id, index))
            done.filter(table_id=member.id, serial=index.serial).delete()


async def _step(
    table: Table, index: Index, point: BackfillPoint, cluster: ClusterClient
) -> BackfillPoint | None:
    return await backfill_step(cluster.coordinator, feed_of(table, index), point)


def _activate(table_id: int, filled: Index, table: Table) -> TableDefinition:
    indexes = list(table.definition.indexes)
    for place, index in enumerate(indexes):
        if (table.id, index.serial, index.state) == (table_id, filled.serial, "building"):
            indexes[place] = replace(index, state="active")
            events.record("table", f"Index {index.name} of table {table.name} is ready.")
    return replace(table.definition, indexes=tuple(indexes))
