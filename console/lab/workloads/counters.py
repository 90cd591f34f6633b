"""Atomic counters, from which clients draw numbers."""

from collections.abc import Sequence
from functools import partial
from random import Random

from console.lab.checkers.counters import check_counters
from console.lab.checkers.result import Findings
from console.lab.history import Operation
from console.lab.workloads.base import Step, number_in
from console.lab.workloads.client import Client
from console.lab.workloads.items import ItemWorkload
from console.lab.workloads.settings import common
from storeengine.items.types import Document


class Counters(ItemWorkload):
    name = "counters"
    summary = "Draws numbers from counters. None may come twice, and no increment may be lost."
    settings = common(keys=32)

    def choose(self, client: Client, random: Random) -> Step:
        actions = (self._increment, self.read, self.peek)
        return partial(random.choices(actions, (70, 15, 15))[0], client, self.key(random))

    def content(self, item: Document) -> int:
        return number_in(item, "n") or 0

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        check_counters(operations, findings)

    def _increment(self, client: Client, key: str) -> Operation:
        request = self.update(key, "ADD n :one", {":one": {"N": "1"}}, ReturnValues="UPDATED_NEW")
        return client.write(
            "increment", key, None, lambda: self.content(client.call("UpdateItem", request)["Attributes"])
        )
