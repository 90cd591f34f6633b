"""Sets to which clients add members of their own."""

from collections.abc import Sequence
from functools import partial
from random import Random

from console.lab.checkers.result import Findings
from console.lab.checkers.sets import check_sets
from console.lab.history import Operation
from console.lab.workloads.base import Step, members_in
from console.lab.workloads.client import Client
from console.lab.workloads.items import ItemWorkload
from console.lab.workloads.settings import common
from storeengine.items.types import Document


class Sets(ItemWorkload):
    name = "sets"
    summary = "Adds members to sets. No acknowledged member may go missing."
    settings = common(keys=32)

    def choose(self, client: Client, random: Random) -> Step:
        actions = (self._add, self.read, self.peek)
        return partial(random.choices(actions, (70, 15, 15))[0], client, self.rotating_key(random))

    def content(self, item: Document) -> list[int]:
        return members_in(item)

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        check_sets(operations, findings)

    def _add(self, client: Client, key: str) -> Operation:
        member = self.unique()
        request = self.update(key, "ADD members :member", {":member": {"NS": [str(member)]}})
        return client.write("add", key, member, partial(client.send, "UpdateItem", request))
