"""Sets that only grow, in a global table. A set's members name the very writes that it was built on."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

from console.lab.checkers.regions import check_regions
from console.lab.checkers.result import Findings
from console.lab.history import History, Operation
from console.lab.workloads.base import Deadline, Step, TableWorkload, keyed_by, members_in, number_in
from console.lab.workloads.client import CallError, Client, Endpoint
from console.lab.workloads.settings import Setting, common
from storeengine.items.types import Document

_PROBE_EVERY_S = 1.0


class Regions(TableWorkload):
    name = "regions"
    summary = (
        "Adds to sets in a global table of two Regions. Do they converge, and is each lost write listed?"
    )
    settings = (
        *common(keys=64),
        Setting(
            "sides",
            "both",
            "Where clients sit: in `both` Regions, or all at `home`",
            choices=("both", "home"),
        ),
        Setting("patience", 3, "Errors in a row after which a client moves to the other Region", most=1000),
    )
    is_global = True

    def __init__(self, endpoint: Endpoint, history: History, table: str, given: Mapping[str, Any]) -> None:
        super().__init__(endpoint, history, table, given)
        self._regions = endpoint.region, endpoint.other_region
        self._errors: Counter[int] = Counter()
        self._probe_at: dict[int, float] = {}
        """For each client that has moved, when it next asks whether its own Region is back."""

    def definition(self) -> Document:
        return keyed_by("id")

    def provide(self, client: Client, deadline: Deadline) -> None:
        super().provide(client, deadline)
        request = {"TableName": self.table, "ReplicaUpdates": [{"Create": {"RegionName": self._regions[1]}}]}
        self.administer(client, deadline, "UpdateTable", request)
        for client.region in self._regions:
            self.wait_active(client, deadline)

    def remove(self, client: Client, deadline: Deadline) -> None:
        for client.region in reversed(self._regions):
            super().remove(client, deadline)

    def choose(self, client: Client, random: Random) -> Step:
        action = random.choices((self._add, self._peek), (80, 20))[0]
        return partial(self._steered, client, partial(action, client, self.rotating_key(random)))

    def read_back(self, client: Client, deadline: Deadline) -> None:
        added = {one.value for one in self.history.operations() if one.is_acknowledged}
        for _ in deadline.attempts():
            with suppress(CallError):
                first, second = found = [self._sets(client, region) for region in self._regions]
                listed: defaultdict[str, list[int | None]] = defaultdict(list)
                for item in self.endpoint.discarded(self.table):
                    listed[item["id"]["S"]].append(number_in(item, "newest"))
                missing = added.difference(*first.values(), *listed.values())
                if (first == second and not missing) or deadline.is_over:
                    for key in self.keys_used():
                        for region, sets in zip(self._regions, found, strict=True):
                            client.read(f"read in {region}", key, partial(sets.get, key, []))
                        client.read("list lost writes", key, partial(listed.get, key, []))
                    return

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        check_regions(operations, findings)

    def _steered(self, client: Client, step: Step) -> Operation:
        number = client.number
        own, other = self._regions[:: -1 if self.options["sides"] == "both" and number % 2 else 1]
        client.region = own
        if number in self._probe_at and time.monotonic() >= self._probe_at[number]:
            self._probe_at[number] = time.monotonic() + _PROBE_EVERY_S
            with suppress(CallError):
                self.get(client, "probe", consistent=False)
                del self._probe_at[number]
        client.region = other if number in self._probe_at else own
        operation = step()
        self._errors[number] = 0 if operation.is_served else self._errors[number] + 1
        if self._errors[number] >= self.options["patience"]:
            self._probe_at.setdefault(number, time.monotonic() + _PROBE_EVERY_S)
        return operation

    def _add(self, client: Client, key: str) -> Operation:
        member = self.unique()
        values = {":members": {"NS": [str(member)]}, ":member": {"N": str(member)}}
        request = self.update(key, "ADD members :members SET newest = :member", values)
        return client.write(
            f"add in {client.region}", key, member, partial(client.send, "UpdateItem", request)
        )

    def _peek(self, client: Client, key: str) -> Operation:
        action = f"peek in {client.region}"
        return client.read(action, key, lambda: members_in(self.get(client, key, consistent=False)))

    def _sets(self, client: Client, region: str) -> dict[str, list[int]]:
        client.region = region
        items = client.items("Scan", {"TableName": self.table, "ConsistentRead": True})
        return {item["id"]["S"]: members_in(item) for item in items}
