"""What recovery costs PutItem, and how long reads of the past take in a small and a large history."""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import django
import psutil
import psycopg

from benchmarks.speed import loads, servers
from benchmarks.speed.wrk import CONNECTIONS, loaded
from storeengine.authors import Author
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.nodes import series
from storeengine.nodes.session import CONNECTION_OPTIONS
from storeengine.operations.storage.history_rows import Note, history_id, keeping, name_of, recovery_of
from storeengine.operations.storage.rows import row_id
from storeengine.ring.tokens import RANGE_COUNT, range_of
from tests.support.cluster import Cluster
from tests.support.item_history import every_result, table_with_history
from tests.support.tables import RestTable

TARGET_MS = 100
TARGET_SHARE = 0.7
RUN_S = 3
WRITES_PER_ITEM = 50
DAMAGED_ITEMS = 200
ROUND_US = 1000
"""Every item is written once in each round. The last round of some is the damage."""

_PLANT = """
    INSERT INTO stored_row (range_id, table_id, version, key, value, checksum)
    SELECT range_id, table_id, 1, key, value, row_checksum(range_id, table_id, 1, key, value) FROM (
        SELECT range_id, %(table)s::bigint AS table_id, key, item AS value FROM planted
        UNION ALL
        SELECT range_id, %(history)s::bigint, name || int8send(%(start)s::bigint + round * %(round_us)s), step
        FROM planted, generate_series(1, %(rounds)s - 1) AS round
        UNION ALL
        SELECT range_id, %(history)s::bigint, name || int8send(last_us), last_step FROM planted
    ) AS made
"""


def _items(table: Table, count: int, start_us: int) -> Iterator[tuple[object, ...]]:
    for number in range(count):
        row = row_id(table, None, ItemKey(str(number).encode()))

        def stored(text: str, number: int = number) -> StoredItem:
            item = {"id": {"S": str(number)}, "text": {"S": text * 100}}
            return StoredItem.of(item, item_size(item))

        is_damaged = number < DAMAGED_ITEMS
        steps = [
            series.sized(*keeping(table, row, stored("a"), 0, Note(0, _author(name))).values())
            for name in ("shop", "deploy" if is_damaged else "shop")
        ]
        last_us = start_us + (WRITES_PER_ITEM + is_damaged) * ROUND_US
        yield range_of(row.key, RANGE_COUNT), row.key, stored("b").encoded, name_of(row.key), last_us, *steps


def _author(application: str) -> Author:
    return Author("request", "0" * 32, "PutItem", application, "R" * 20, "0" * 16)


def _plant(name: str, changes: int) -> float:
    """Straight into the nodes, each of which has every range. Returns when the damage began."""
    from console.cluster.models import Node
    from console.data.tables import directory

    table = directory.identify(name)
    start_us = round((recovery_of(table).since or 0) * 1e6)
    rows = list(_items(table, changes // WRITES_PER_ITEM, start_us))
    values = {"table": table.id, "history": history_id(table), "start": start_us}
    for url in Node.objects.values_list("url", flat=True):
        with psycopg.connect(url, **CONNECTION_OPTIONS) as node:
            node.execute("SET statement_timeout = 0")
            node.execute(
                "CREATE TEMPORARY TABLE planted (range_id bigint, key bytea, item bytea, name bytea, "
                "last_us bigint, step bytea, last_step bytea)"
            )
            with node.cursor().copy("COPY planted FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            node.execute(_PLANT, values | {"round_us": ROUND_US, "rounds": WRITES_PER_ITEM})
            node.execute("VACUUM stored_row")
    return (start_us + WRITES_PER_ITEM * ROUND_US) / 1e6


def _reads(table: RestTable, damaged_at: float) -> dict[str, tuple[Callable[[], int], int]]:
    """Each gives a count, which must be the one beside it."""

    def first_page(path: str) -> int:
        return len(table.rest("GET", path)[1]["results"])

    def damaged_items() -> int:
        return sum(one["items"] for one in every_result(table, "changes/summary", since=damaged_at))

    key = {"id": {"S": "7"}}
    return {
        "An item's timeline": (lambda: len(table.call("history", Key=key)["results"]), WRITES_PER_ITEM + 1),
        "Get as of a moment": (lambda: len(table.call("get", Key=key, as_of=damaged_at)["versions"]), 1),
        "Scan of 100 as of a moment": (lambda: table.call("scan", Limit=100, as_of=damaged_at)["Count"], 100),
        "First 50 of all changes": (partial(first_page, "changes/?page_size=50"), 50),
        "Who did the damage": (damaged_items, DAMAGED_ITEMS),
        "All damaged items": (
            lambda: len(
                every_result(table, "changes", since=damaged_at, application="deploy", page_size=1000)
            ),
            DAMAGED_ITEMS,
        ),
    }


def _processor_ms(cluster: Cluster) -> float:
    """Of the whole cluster so far. Unlike wall time, it holds on a busy machine."""
    total_s = 0.0
    for parent in map(psutil.Process, filter(None, cluster.pids().values())):
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total_s += sum(process.cpu_times()[:4])
    return 1000 * total_s


def measure(cluster: Cluster, changes: int, repeats: int) -> float:
    """Returns the timeline's median."""
    medians = []
    with table_with_history(cluster, id="S") as table:
        print(f"With {changes:,} changes:")
        for title, (read, expected) in _reads(table, _plant(table.name, changes)).items():
            before_ms, took_ms = _processor_ms(cluster), []
            for _ in range(repeats):
                began = time.perf_counter()
                assert read() == expected, title
                took_ms.append(1000 * (time.perf_counter() - began))
            used_ms = (_processor_ms(cluster) - before_ms) / repeats
            medians.append(statistics.median(took_ms))
            print(
                f"{medians[-1]:7.0f} ms, at least {min(took_ms):5.0f}, processor {used_ms:5.0f}  {title}",
                flush=True,
            )
    return medians[0]


def put_share(repeats: int) -> float:
    """PutItem's rate with recovery as a share of that without: the median of pairs, on one table."""
    with servers.ringside("--nodes", 3, "--any-key") as cluster:
        endpoint, shares = servers.endpoint_of(cluster), []
        servers.prepare(endpoint)
        with loaded(endpoint, loads.PUT) as wrk, servers.client(endpoint) as client:

            def rate(connections: int, is_on: bool) -> float:
                wanted = {"PointInTimeRecoveryEnabled": is_on}
                client.call(
                    "UpdateContinuousBackups",
                    {"TableName": loads.TABLE, "PointInTimeRecoverySpecification": wanted},
                )
                # Meanwhile, the last history is cleared away.
                wrk.run(RUN_S, connections)
                before_ms, run = _processor_ms(cluster), wrk.run(RUN_S, connections)
                used_ms = (_processor_ms(cluster) - before_ms) / run.requests
                assert not run.refused
                state = "on" if is_on else "off"
                print(f"{run.rate:7.0f} a second, processor {used_ms:.2f} ms, recovery {state}")
                return run.rate

            for connections in (CONNECTIONS, 1):
                shares.append(
                    statistics.median(
                        rate(connections, True) / rate(connections, False) for _ in range(repeats)
                    )
                )
                print(f"With {connections} connections, PutItem keeps {shares[-1]:.0%}.", flush=True)
    return min(shares)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--puts", action="store_true", help="Measure PutItem instead of the reads.")
    parser.add_argument("--changes", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if options.puts:
        return int(put_share(options.repeats) < TARGET_SHARE)
    with servers.ringside("--nodes", 3) as cluster:
        os.environ.update(cluster.settings, DJANGO_SETTINGS_MODULE="console.settings")
        django.setup()
        slowest_ms = max(measure(cluster, changes, options.repeats) for changes in options.changes)
    print(f"The slower timeline takes {slowest_ms:.0f} ms. The target is {TARGET_MS} ms.")
    return int(slowest_ms > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
