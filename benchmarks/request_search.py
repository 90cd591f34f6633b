"""How long searches of a large request log take through the REST API, and what storing and thinning cost."""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import django
import msgspec
import psutil

from benchmarks.speed import servers
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Part, Pattern
from console.traffic.model.records import ANY, Field, Record, term
from tests.support.cluster import Cluster

TARGET_MS = 300
RARE_EVERY = 50_000
STORED = 2000

PATTERNS = {
    kind: Pattern("GetItem", (Part("get", kind),)) for kind in ("rare", "even", "odd", "old", "absent")
}
FIELDS: tuple[Field, ...] = ("table", "application", "operation", "error", "key", "pattern")

# Each row has a term of its kind in every field, and a key and an SDK call that are its own.
_FILL = """
    INSERT INTO traffic_requestrecord (sandbox, request_id, at, is_notable, terms, record)
    SELECT 0, upper(lpad(to_hex(n), 32, '0')), %(start)s + n * 0.002, n %% 20 = 0,
        CASE WHEN n %% %(rare_every)s = 0 THEN %(rare)s::bigint[]
            WHEN n <= %(rows)s * 0.3 THEN %(old)s::bigint[]
            WHEN n %% 2 = 0 THEN %(even)s::bigint[] ELSE %(odd)s::bigint[] END
        || ARRAY[hashint8extended(n, 1), hashint8extended(n, 2)],
        %(record)s
    FROM generate_series(1, %(rows)s) AS n
"""


def _text(field: Field, kind: str) -> str:
    return PATTERNS[kind].digest if field == "pattern" else kind


def _terms(kind: str) -> list[int]:
    return [term(0, "operation", ANY), *(term(0, field, _text(field, kind)) for field in FIELDS)]


def _record() -> bytes:
    counts = Counts(calls=1, scanned=1, returned=1, item_bytes=900, units={"Orders//read": 0.5})
    record = Record("0" * 32, time.time(), "GetItem", PATTERNS["even"].digest, 0.002, counts, ["Orders"])
    record.keys, record.key_count = [("Orders", {"PK": {"S": "USER#12345"}, "SK": {"S": "ORDER#67890"}})], 1
    record.application, record.access_key, record.invocation = "checkout", "R" * 20, "0" * 36
    record.replicas = [("n1", "follower", 0)]
    return msgspec.json.encode(record)


def _fill(rows: int) -> None:
    from django.db import connection

    from console.traffic.log.models import RequestRecord, StoredPattern

    for pattern in PATTERNS.values():
        encoded = msgspec.json.encode(pattern)
        StoredPattern.objects.create(digest=pattern.digest, pattern=encoded, seen_at=int(time.time()))
    values = {
        "rows": rows,
        "rare_every": RARE_EVERY,
        "start": time.time() - rows * 0.002,
        "record": _record(),
    }
    with connection.cursor() as cursor, connection.schema_editor() as editor:
        for index in RequestRecord._meta.indexes:
            editor.remove_index(RequestRecord, index)
        cursor.execute(_FILL, {**values, **{kind: _terms(kind) for kind in PATTERNS}})
        for index in RequestRecord._meta.indexes:
            editor.add_index(RequestRecord, index)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE traffic_requestrecord")
        cursor.execute("SELECT pg_total_relation_size('traffic_requestrecord')")
        print(f"{rows:,} records take {cursor.fetchone()[0] / rows:.0f} bytes each.")


def _store() -> None:
    """As an `api` process does. This also leaves the index some pending entries, as in real use."""
    from console.traffic.log.batches import RecordRow, copy_rows
    from console.traffic.log.models import RequestRecord

    rows, record = [], _record()
    for number in range(STORED):
        terms = [*_terms("even"), term(0, "key", str(number)), term(0, "invocation", str(number))]
        array = f"{{{','.join(map(str, terms))}}}"
        rows.append(RecordRow(0, f"F{number:031X}", time.time(), False, array, record))
    took_ms = _timed(partial(copy_rows, RequestRecord, RecordRow._fields, rows))
    print(f"Storing a record takes {1000 * took_ms / STORED:.0f} µs.")


def _searches(rows: int) -> dict[str, int]:
    """Each with the number of results on its first page."""
    found = {"rare": min(100, rows // RARE_EVERY), "odd": 100, "old": 100, "absent": 0}
    return {
        "": 100,
        **{f"{field}={_text(field, kind)}": count for field in FIELDS for kind, count in found.items()},
        **{f"search={kind}": count for kind, count in found.items()},
        f"search={rows // 2:032X}": 1,
        "search=7": 1,
        "invocation=7": 1,
        "table=even&application=odd": 0,
        "table=old&error=odd": 0,
        "table=even&key=rare": 0,
        "&".join(f"{field}={_text(field, 'old')}" for field in FIELDS): 100,
        "&".join(f"{field}={_text(field, 'odd' if field == 'key' else 'even')}" for field in FIELDS): 0,
        f"table=odd&before={rows // 2}": 100,
    }


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def _processor_ms(cluster: Cluster) -> float:
    """Of `web` and the control database so far. Unlike wall time, it holds on a busy machine."""
    total_s, pids = 0.0, cluster.pids()
    for parent in map(psutil.Process, (pids["web"], pids["control"])):
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total_s += sum(process.cpu_times()[:4])
    return 1000 * total_s


def _ask(cluster: Cluster, search: str, expected: int) -> None:
    status, page = cluster.rest("GET", f"requests/?{search}")
    assert (status, len(page.get("results", ()))) == (200, expected), search


def measure(cluster: Cluster, rows: int, repeats: int) -> float:
    """Returns the slowest search's median."""
    os.environ.update(cluster.settings, DJANGO_SETTINGS_MODULE="console.settings")
    django.setup()
    from console.traffic.log import thinning

    _fill(rows)
    _store()
    medians = []
    for search, expected in _searches(rows).items():
        before_ms = _processor_ms(cluster)
        took_ms = [_timed(partial(_ask, cluster, search, expected)) for _ in range(repeats)]
        medians.append(statistics.median(took_ms))
        used_ms = (_processor_ms(cluster) - before_ms) / repeats
        print(
            f"{medians[-1]:5.0f} ms, at most {max(took_ms):4.0f}, processor {used_ms:4.0f}  ?{search}",
            flush=True,
        )
    print(f"Thinning takes {min(_timed(thinning.thin) for _ in range(repeats)):.0f} ms.")
    return max(medians)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ.update(variables := {"RINGSIDE_REQUEST_RECORDS": str(options.rows + STORED)})
    with servers.ringside("--nodes", 3, variables=variables) as cluster:
        slowest_ms = measure(cluster, options.rows, options.repeats)
    print(f"The slowest search takes {slowest_ms:.0f} ms. The target is {TARGET_MS} ms.")
    return int(slowest_ms > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
