"""Writes, conditional swaps and reads of a few items."""

from collections.abc import Sequence
from functools import cached_property, partial
from random import Random

from console.lab.checkers.registers import check_registers
from console.lab.checkers.result import Findings
from console.lab.history import Operation
from console.lab.workloads.base import Step, number_in
from console.lab.workloads.client import Client
from console.lab.workloads.items import ItemWorkload
from console.lab.workloads.settings import common
from storeengine.items.types import Document


class Registers(ItemWorkload):
    name = "registers"
    summary = "Writes, swaps and reads a few items, which must be linearizable."
    settings = common(keys=16)

    def choose(self, client: Client, random: Random) -> Step:
        actions = (self._write, self._swap, self.read, self.peek)
        return partial(random.choices(actions, (35, 25, 25, 15))[0], client, self.key(random))

    def content(self, item: Document) -> int | None:
        return number_in(item, "n")

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        check_registers(operations, findings)

    @cached_property
    def _latest(self) -> dict[str, int | None]:
        """A guess at each value, shared by the clients so that most swaps succeed."""
        return {}

    def _write(self, client: Client, key: str) -> Operation:
        value = self.unique()

        def put() -> None:
            item = {"id": {"S": key}, "n": {"N": str(value)}}
            client.call("PutItem", {"TableName": self.table, "Item": item})
            self._latest[key] = value

        return client.write("write", key, value, put)

    def _swap(self, client: Client, key: str) -> Operation:
        expected, value = self._latest.get(key), self.unique()
        request = self.update(
            key,
            "SET n = :new",
            {":new": {"N": str(value)}} | ({":old": {"N": str(expected)}} if expected else {}),
            ConditionExpression="n = :old" if expected else "attribute_not_exists(n)",
            ReturnValuesOnConditionCheckFailure="ALL_OLD",
        )

        def swap() -> None:
            client.call("UpdateItem", request)
            self._latest[key] = value

        def refused(body: Document) -> int | None:
            self._latest[key] = found = self.content(body.get("Item", {}))
            return found

        return client.write("swap", key, {"from": expected, "to": value}, swap, refused)
