"""Counters by table and operation, for Prometheus. Unlike a sum of samples, they never fall.

Their number is bounded by the default sandbox's tables, whatever names clients send.
"""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
from django.db import connection
from django.db.models import QuerySet

from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.metrics.tally import Tally
from console.traffic.log.models import OperationTotal
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Pattern
from storeengine import sandboxes
from storeengine.capacity.limits import Direction

NO_TABLE = ""
SANDBOXED = "(sandboxed)"
DELETED_TABLES_KEPT_S = 600
"""Long enough for a last scrape."""

_ADD = """
    INSERT INTO traffic_operationtotal AS total ("table", operation, figures, at)
    SELECT *, %s FROM unnest(%s::text[], %s::text[], %s::text[]::jsonb[])
    ON CONFLICT ("table", operation) DO UPDATE SET at = excluded.at, figures = (
        SELECT jsonb_object_agg(key, coalesce(old.value::numeric, 0) + coalesce(new.value::numeric, 0))
        FROM jsonb_each(total.figures) AS old FULL JOIN jsonb_each(excluded.figures) AS new USING (key)
    )
"""


class Increments:
    """What one batch adds. A request over several tables counts once for each."""

    def __init__(self) -> None:
        self._figures: list[tuple[str, str, dict[str, float]]] = []
        self._doubtful: set[str] = set()

    def count(self, sandbox: int, pattern: Pattern, counts: Counts) -> None:
        if sandbox != sandboxes.DEFAULT:
            self._figures.append((SANDBOXED, pattern.operation, dict(_figures(counts, None))))
            return
        for table in pattern.tables or [NO_TABLE]:
            self._figures.append((table, pattern.operation, dict(_figures(counts, table))))
        if pattern.parts[0].action == "call" and counts.calls == sum(counts.errors.values()):
            self._doubtful.update(pattern.tables)

    def store(self, at: int) -> None:
        unknown = self._doubtful - set(_table_names().filter(name__in=self._doubtful))
        rows: defaultdict[tuple[str, str], defaultdict[str, float]] = defaultdict(lambda: defaultdict(int))
        for table, operation, figures in self._figures:
            row = rows[NO_TABLE if table in unknown else table, operation]
            for name, amount in figures.items():
                row[name] += amount
        # In one order, or two processes could each wait for a row of the other's.
        keys = sorted(rows)
        tables, operations = [table for table, _ in keys], [operation for _, operation in keys]
        with connection.cursor() as cursor:
            cursor.execute(
                _ADD, [at, tables, operations, [msgspec.json.encode(rows[key]).decode() for key in keys]]
            )


def drop_deleted_tables(now: int) -> None:
    idle = OperationTotal.objects.filter(at__lt=now - DELETED_TABLES_KEPT_S)
    idle.exclude(table__in=(NO_TABLE, SANDBOXED)).exclude(table__in=_table_names()).delete()


def _figures(counts: Counts, table: str | None) -> Iterator[tuple[str, float]]:
    yield from {"calls": counts.calls, "throttles": counts.throttles}.items()
    yield from ((f"error:{code}", calls) for code, calls in counts.errors.items())
    for direction in Direction:
        if units := counts.total(direction, table) + counts.total(direction, table, failed=True):
            yield f"units:{direction}", units
    yield from ((f"latency:{bucket}", calls) for bucket, calls in counts.latencies.items())


def figures_of(total: OperationTotal, kind: str) -> dict[str, float]:
    """Those of one kind, such as "error", by what follows it in their names."""
    named = ((*name.partition(":"), amount) for name, amount in total.figures.items())
    return {rest: amount for start, _, rest, amount in named if start == kind}


def tally_of(total: OperationTotal) -> Tally:
    latencies = {int(bucket): int(calls) for bucket, calls in figures_of(total, "latency").items()}
    return Tally(total.figures["calls"], latencies=defaultdict(int, latencies))


def _table_names() -> "QuerySet[CatalogEntry, str]":
    return CatalogEntry.everywhere.filter(sandbox=sandboxes.DEFAULT).values_list("name", flat=True)
