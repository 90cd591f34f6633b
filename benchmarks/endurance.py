"""What grows under load: `python -m benchmarks.endurance [--minutes 30] [--connections 32]`.

It overwrites the same items again and again, in a table with a global index and a stream, and prints
ten rows on the way. With some thousands of connections it shows the endpoint shedding load.
"""

import argparse
import resource
import signal

import psycopg

from benchmarks.speed import loads, measures, servers
from benchmarks.speed.wrk import CONNECTIONS, loaded
from console.lab.workloads.base import key_schema, keyed_by
from storeengine.nodes.session import DATA_SCHEMA
from tests.support.cluster import Cluster
from tests.support.waiting import wait_for

ROWS = 10
_SIZES = f"""
    SELECT (SELECT count(*) FROM {DATA_SCHEMA}.log), (SELECT sum(n_dead_tup) FROM pg_stat_user_tables),
        (SELECT sum(size_bytes) / 1000000 FROM {DATA_SCHEMA}.table_total),
        pg_database_size(current_database()) / 1000000
"""
_CONTROL_SIZES = """
    SELECT url, (SELECT count(*) FROM metrics_sample), (SELECT count(*) FROM cluster_event),
        pg_database_size(current_database()) / 1000000
    FROM cluster_node LIMIT 1
"""
_HEADINGS = (
    "Minute",
    "A second",
    "Refused",
    "Log rows",
    "Dead rows",
    "Items, index and stream, MB",
    "A node, MB",
    "Metric rows",
    "Events",
    "Control, MB",
    "Memory, MB",
)


def _create_table(cluster: Cluster) -> None:
    client = cluster.client()
    index = {"IndexName": "by-visits", "Projection": {"ProjectionType": "KEYS_ONLY"}}
    client.create_table(
        TableName=loads.TABLE,
        BillingMode="PAY_PER_REQUEST",
        GlobalSecondaryIndexes=[index | {"KeySchema": key_schema("visits")}],
        StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"},
        **keyed_by("pk", "sk", sk="N", visits="N"),
    )
    wait_for(lambda: client.describe_table(TableName=loads.TABLE)["Table"]["TableStatus"] == "ACTIVE")


def _sizes(cluster: Cluster) -> list[float]:
    with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
        [(url, *of_control)] = control.execute(_CONTROL_SIZES).fetchall()
    with psycopg.connect(url) as node:
        return [*node.execute(_SIZES).fetchall()[0], *of_control, measures.memory_mb(cluster)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.endurance", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--connections", type=int, default=CONNECTIONS)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    resource.setrlimit(resource.RLIMIT_NOFILE, 2 * resource.getrlimit(resource.RLIMIT_NOFILE)[1:])
    print(f"| {' | '.join(_HEADINGS)} |\n{'|---' * len(_HEADINGS)}|")
    with servers.ringside("--nodes", 3, "--any-key") as cluster:
        _create_table(cluster)
        epochs = measures.epochs(cluster)
        with loaded(servers.endpoint_of(cluster), loads.PUT) as wrk:
            for row in range(1, ROWS + 1):
                run = wrk.run(max(1, round(60 * options.minutes / ROWS)), options.connections)
                served = (run.requests - run.refused) / run.seconds
                figures = " | ".join(f"{one:,.0f}" for one in (served, run.refused, *_sizes(cluster)))
                print(f"| {row * options.minutes / ROWS:g} | {figures} |", flush=True)
        print(f"\nElections: {sum(measures.epochs(cluster)) - sum(epochs)}")


if __name__ == "__main__":
    main()
