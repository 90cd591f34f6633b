"""Items that are each put once into a leaderless table, so that no merge can excuse a missing one."""

from collections.abc import Sequence
from functools import partial
from random import Random

from console.lab.checkers.convergence import check_convergence
from console.lab.checkers.result import Findings
from console.lab.history import Operation
from console.lab.workloads.base import Deadline, Step, keyed_by
from console.lab.workloads.client import Client
from console.lab.workloads.leaderless import QUORUMS, LeaderlessWorkload
from console.lab.workloads.settings import common
from storeengine.items.types import Document


class Puts(LeaderlessWorkload):
    name = "puts"
    summary = "Puts unique items into a leaderless table of chosen N, R and W, and lists those that are lost."
    settings = (*common(keys=32), *QUORUMS)

    def definition(self) -> Document:
        return keyed_by("id", "member") | {"Tags": self.tags()}

    def choose(self, client: Client, random: Random) -> Step:
        return partial(random.choices((self._put, self.peek), (80, 20))[0], client, self.rotating_key(random))

    def peek(self, client: Client, key: str) -> Operation:
        def members() -> list[int]:
            return sorted(int(item["member"]["S"]) for item in self.query(client, "id", key))

        return client.read("peek", key, members)

    def read_back(self, client: Client, deadline: Deadline) -> None:
        # With R = N, an item is missing only if no home has it.
        self.settle(client, deadline, r=self.options["n"], zones=[None])

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        check_convergence(operations, findings)

    def _put(self, client: Client, key: str) -> Operation:
        member = self.unique()
        request = {"TableName": self.table, "Item": {"id": {"S": key}, "member": {"S": str(member)}}}
        return client.write("put", key, member, partial(client.send, "PutItem", request))
