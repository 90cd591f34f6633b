"""How long a shake takes: `python -m benchmarks.shake [--patterns 20]`. Exits 1 if a limit is missed.

The command is sound, so every fault is tried. It sends each pattern once with boto3, and then computes until
it has used a second of processor time.
"""

import argparse
import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed import servers
from console.commands.running.captured import Capturer
from pytest_ringside.throwaway import clean_environment
from tests.support.cluster import Cluster
from tests.support.sandboxes import sandbox

ADDED_LIMIT_MS = 100
SHAKE_LIMIT_S = 90

_RUNS = 30
_PROGRAM = """
import sys, time, boto3
from boto3.dynamodb.conditions import Key

table = boto3.resource("dynamodb").create_table(
    TableName="Shop",
    BillingMode="PAY_PER_REQUEST",
    KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
    AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
)
for number in range(int(sys.argv[1]) - 1):
    key = {"pk": chr(ord("A") + number // 4) * 3 + "#1", "sk": "1"}
    if number % 4 == 0:
        table.put_item(Item=key)
    elif number % 4 == 1:
        table.update_item(Key=key, UpdateExpression="SET seen = :at", ExpressionAttributeValues={":at": 1})
    elif number % 4 == 2:
        table.get_item(Key=key)
    else:
        table.query(KeyConditionExpression=Key("pk").eq(key["pk"]))
while time.process_time() < 1:
    pass
"""


def _added_ms(cluster: Cluster) -> float:
    """All that a runner waits for in a run whose command does nothing."""
    took_ms = []
    with sandbox(cluster) as inside:
        for _ in range(_RUNS):
            _, shake = inside.rest("POST", "shakes/", {"name": "true", "only": f"error:GetItem:{'0' * 16}:0"})
            began = time.perf_counter()
            _, reply = inside.rest("POST", f"shakes/{shake['id']}/runs/")
            ran = Capturer().run(["true"], clean_environment() | reply["run"]["env"], 10)
            ending = {"status": ran.status, "seconds": ran.seconds}
            status, _ = inside.rest("POST", f"shakes/{shake['id']}/runs/0/finish/", ending)
            took_ms.append(1000 * (time.perf_counter() - began))
            assert (status, ran.status) == (204, 0)
    return statistics.median(took_ms)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shake", description=__doc__)
    parser.add_argument("--patterns", type=int, default=20)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with servers.ringside("--nodes", 3) as cluster, tempfile.TemporaryDirectory() as folder:
        added_ms = _added_ms(cluster)
        print(f"Added to each run: {added_ms:.0f} ms (limit {ADDED_LIMIT_MS})")
        (program := Path(folder, "program.py")).write_text(_PROGRAM)
        shake = [sys.executable, "-m", "console", "shake", "--json", "--"]
        began = time.perf_counter()
        done = subprocess.run(
            [*shake, sys.executable, str(program), str(options.patterns)],
            env=clean_environment() | cluster.env,
            capture_output=True,
            check=True,
        )
        took_s, report = time.perf_counter() - began, json.loads(done.stdout)
    print(
        f"{len(report['rows'])} patterns, {report['done']} of {report['planned']} faults in {report['runs']} "
        f"runs: {took_s:.0f} s (limit {SHAKE_LIMIT_S})"
    )
    sys.exit(added_ms >= ADDED_LIMIT_MS or took_s >= SHAKE_LIMIT_S or report["done"] < report["planned"])


if __name__ == "__main__":
    main()
