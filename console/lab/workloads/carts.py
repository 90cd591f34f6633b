"""The shopping carts of the Dynamo paper, filled and emptied from every zone at once."""

from collections.abc import Sequence
from functools import cached_property, partial
from random import Random

from console.lab.checkers.convergence import check_convergence
from console.lab.checkers.result import Findings
from console.lab.history import Operation
from console.lab.workloads.base import Deadline, Step, keyed_by, members_in
from console.lab.workloads.client import Client
from console.lab.workloads.leaderless import QUORUMS, LeaderlessWorkload
from console.lab.workloads.settings import EACH_ZONE, Setting, common
from storeengine.items.types import Document

_FULL_CART = 20
_MERGE_RULES = ("observed-remove", "union", "last-write-wins")


class Carts(LeaderlessWorkload):
    name = "carts"
    summary = "Adds and removes articles in leaderless carts from every zone. The carts must converge."
    settings = (
        *common(keys=8, zone=EACH_ZONE),
        *QUORUMS,
        Setting("merge", _MERGE_RULES[0], "The table's merge rule", choices=_MERGE_RULES),
    )

    def definition(self) -> Document:
        return keyed_by("id") | {"Tags": self.tags(merge=self.options["merge"])}

    def choose(self, client: Client, random: Random) -> Step:
        key, looks, fullness, place = self.key(random), random.random(), random.random(), random.random()
        articles = self._last_seen.get(key, [])
        if looks < 0.25:
            return partial(self.peek, client, key)
        if fullness < len(articles) / _FULL_CART:
            return partial(self._remove, client, key, articles[int(place * len(articles))])
        return partial(self._add, client, key)

    def peek(self, client: Client, key: str) -> Operation:
        return client.read("peek", key, lambda: members_in(self.get(client, key, consistent=False)))

    def read_back(self, client: Client, deadline: Deadline) -> None:
        # A larger R would join the replicas' answers, and so hide that they differ.
        self.settle(client, deadline, r=1, zones=self.endpoint.zones)

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        removals_last = self.options["merge"] != "union"
        check_convergence(operations, findings, zones=len(self.endpoint.zones), removals_last=removals_last)

    @cached_property
    def _last_seen(self) -> dict[str, list[int]]:
        """Shared by the clients, so that one zone removes what another added."""
        return {}

    def _add(self, client: Client, key: str) -> Operation:
        article = self.unique()

        def add() -> None:
            self._last_seen[key] = [*self._change(client, key, "ADD", article), article]

        return client.write("add", key, article, add)

    def _remove(self, client: Client, key: str, article: int) -> Operation:
        def remove() -> bool:
            before = self._change(client, key, "DELETE", article)
            self._last_seen[key] = [other for other in before if other != article]
            return article in before

        return client.write("remove", key, article, remove)

    def _change(self, client: Client, key: str, verb: str, article: int) -> list[int]:
        """Returns the articles that the write saw."""
        values = {":article": {"NS": [str(article)]}}
        request = self.update(key, f"{verb} members :article", values, ReturnValues="ALL_OLD")
        return members_in(client.call("UpdateItem", request).get("Attributes", {}))
