"""The history of what was provisioned. An idle second has no sample, so samples could not carry it."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from time import time

from console.cluster.catalog.table_cache import CachedCatalog
from console.common.database import in_control_database
from console.data.capacity.models import Provision
from storeengine.capacity.limits import Direction, configured_limit
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table

_CHECK_S = 0.5


async def follow_provisions(catalog: CachedCatalog) -> None:
    recorded_generation = -1
    while True:
        if (generation := catalog.generation) != recorded_generation:
            with suppress(UnavailableError):
                await in_control_database(record, catalog.tables)
                recorded_generation = generation
        await asyncio.sleep(_CHECK_S)


def record(tables: Iterable[Table]) -> None:
    """Add a row for each table and global index whose last row is out of date."""
    latest = Provision.objects.order_by("storage_id", "-id").distinct("storage_id")
    known = {row[0]: row[1:] for row in latest.values_list("storage_id", "read_units", "write_units")}
    changes = []
    for table in tables:
        for index in (None, *table.definition.global_indexes):
            limits = (configured_limit(index or table.definition, direction) for direction in Direction)
            read, write = (limit.units if limit else None for limit in limits)
            storage_id = table.storage_id(index)
            if known.get(storage_id, (None, None)) != (read, write):
                changes.append(
                    Provision(at=int(time()), storage_id=storage_id, read_units=read, write_units=write)
                )
    Provision.objects.bulk_create(changes)


def provisioned(storage_id: int, steps: range) -> dict[Direction, list[float | None]]:
    """The units in force at the end of each step."""
    rows = list(Provision.objects.filter(storage_id=storage_id).reverse())
    columns: dict[Direction, list[float | None]] = {direction: [] for direction in Direction}
    current = Provision()
    for start in steps:
        while rows and rows[-1].at < start + steps.step:
            current = rows.pop()
        columns[Direction.READ].append(current.read_units)
        columns[Direction.WRITE].append(current.write_units)
    return columns
