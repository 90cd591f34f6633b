"""Two clients that add to one counter of a global table, each in its own Region."""

import random
import statistics
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from console.lab.experiments.lab import Lab
from console.lab.workloads.client import CallError, Client
from storeengine.errors import ReplicatedWriteConflictError
from storeengine.items.types import Document

_KEY = {"id": {"S": "counter"}}
_TOGETHER_S = 60


@dataclass(frozen=True, slots=True)
class Side:
    region: str
    answers: list[int]
    """The counter after each of its adds."""
    conflicts: int
    median_ms: float
    """Of an add, with its retries."""


def replicate(lab: Lab, table: str, regions: Sequence[str], *, is_strong: bool) -> None:
    """Returns once it is active in all of these Regions. A strong table's third is its witness."""
    request: Document = {"TableName": table, "ReplicaUpdates": [{"Create": {"RegionName": regions[1]}}]}
    if is_strong:
        request["MultiRegionConsistency"] = "STRONG"
        request["GlobalTableWitnessUpdates"] = [{"Create": {"RegionName": regions[2]}}]
    clients = clients_in(lab, regions[:2])
    clients[0].send("UpdateTable", request)

    def is_active(client: Client) -> bool:
        return bool(client.call("DescribeTable", {"TableName": table})["Table"]["TableStatus"] == "ACTIVE")

    lab.wait_for(lambda: all(map(is_active, clients)), "a replica", 60)


def clients_in(lab: Lab, regions: Sequence[str]) -> list[Client]:
    clients = [lab.connect() for _ in regions]
    for client, region in zip(clients, regions, strict=True):
        client.region = region
    return clients


def count(clients: Sequence[Client], table: str, adds_each: int) -> list[Side]:
    """In each round, every client adds one at the same moment."""
    together = threading.Barrier(len(clients), timeout=_TOGETHER_S)
    request = {"TableName": table, "Key": _KEY, "ReturnValues": "UPDATED_NEW"}
    request |= {"UpdateExpression": "ADD n :one", "ExpressionAttributeValues": {":one": {"N": "1"}}}

    def add(client: Client) -> tuple[int, int, float]:
        together.wait()
        began, conflicts = time.monotonic(), 0
        while True:
            try:
                answer = int(client.call("UpdateItem", request)["Attributes"]["n"]["N"])
            except CallError as error:
                if error.code != ReplicatedWriteConflictError.code or time.monotonic() > began + _TOGETHER_S:
                    raise
                conflicts += 1
                time.sleep(random.uniform(0, 0.05))
            else:
                return answer, conflicts, 1000 * (time.monotonic() - began)

    with ThreadPoolExecutor(len(clients)) as threads:
        rounds = [list(threads.map(add, clients)) for _ in range(adds_each)]
    columns = (zip(*adds, strict=True) for adds in zip(*rounds, strict=True))
    return [
        Side(client.region, list(answers), sum(conflicts), round(statistics.median(took_ms), 1))
        for client, (answers, conflicts, took_ms) in zip(clients, columns, strict=True)
    ]


def value_of(client: Client, table: str) -> int:
    item = client.call("GetItem", {"TableName": table, "Key": _KEY, "ConsistentRead": True})["Item"]
    return int(item["n"]["N"])
