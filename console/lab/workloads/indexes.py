"""Items that enter, move within and leave a sparse global index."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product
from random import Random
from typing import Any

from console.lab.checkers.indexes import check_index
from console.lab.checkers.result import Findings
from console.lab.history import Operation
from console.lab.workloads.base import Deadline, Step, TableWorkload, key_schema, keyed_by, number_in
from console.lab.workloads.client import CallError, Client
from console.lab.workloads.settings import common
from storeengine.items.types import Document

_COLOURS = ("red", "green", "blue")
_ITEM = "item"


class Indexes(TableWorkload):
    name = "gsi"
    summary = "Moves items in and out of a global index, which must end up equal to its table."
    settings = common(keys=16, most_keys=64)
    index = "by-colour"

    def definition(self) -> Document:
        index = {
            "IndexName": self.index,
            "KeySchema": key_schema("colour"),
            "Projection": {"ProjectionType": "ALL"},
        }
        return keyed_by("id", "part", colour="S") | {"GlobalSecondaryIndexes": [index]}

    def choose(self, client: Client, random: Random) -> Step:
        key, colour = self.key(random), random.choice(_COLOURS)
        steps: list[Step] = [
            partial(self._write, client, key, colour),
            partial(self._write, client, key, None),
            partial(self._delete, client, key),
            partial(client.read, "peek", colour, lambda: _rows(self._indexed(client, colour))),
        ]
        return random.choices(steps, (55, 10, 10, 25))[0]

    def read_back(self, client: Client, deadline: Deadline) -> None:
        deadline.insist(partial(client.read, "compare", "table", partial(self._compare, client, deadline)))

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        check_index(operations, findings)

    def _write(self, client: Client, key: str, colour: str | None) -> Operation:
        version = self.unique()
        value = {"version": version, "colour": colour}
        return client.write("write", key, value, partial(self._put, client, key, _ITEM, version, colour))

    def _put(self, client: Client, key: str, part: str, version: int, colour: str | None) -> None:
        item = (
            _key(key, part) | {"version": {"N": str(version)}} | ({"colour": {"S": colour}} if colour else {})
        )
        client.send("PutItem", {"TableName": self.table, "Item": item})

    def _delete(self, client: Client, key: str) -> Operation:
        request = {"TableName": self.table, "Key": _key(key, _ITEM)}
        return client.write("delete", key, None, partial(client.send, "DeleteItem", request))

    def _indexed(self, client: Client, colour: str) -> list[Document]:
        return self.query(client, "colour", colour, IndexName=self.index)

    def _table(self, client: Client) -> Document:
        items = client.items("Scan", {"TableName": self.table, "ConsistentRead": True})
        return {
            item["id"]["S"]: {
                "version": number_in(item, "version"),
                "colour": item.get("colour", {}).get("S"),
            }
            for item in items
            if item["part"]["S"] == _ITEM
        }

    def _compare(self, client: Client, deadline: Deadline) -> Document:
        """Tells a wrong index from a slow one.

        Changes go from one partition of the table to one of the index in order. So a marker is sent each
        way, and once an index partition shows all of its markers, it has everything from before them.
        """
        table, marker = self._table(client), self.unique()
        for key, colour in product(self.keys, _COLOURS):
            if deadline.is_over:
                raise CallError("IndexBehind", "There was no time to write the markers.")
            self._put(client, key, f"marker-{marker}-{colour}", marker, colour)
        for _ in deadline.attempts():
            index = {colour: self._indexed(client, colour) for colour in _COLOURS}
            markers = sum(number_in(row, "version") == marker for rows in index.values() for row in rows)
            if markers >= len(self.keys) * len(_COLOURS):
                break
        else:
            raise CallError("IndexBehind", "The markers did not reach the index.")
        if self._table(client) != table:
            raise CallError("StillChanging", "An indeterminate write landed while the index was read.")
        return {"table": table, "index": {colour: _rows(rows) for colour, rows in index.items()}}


def _key(key: str, part: str) -> Document:
    return {"id": {"S": key}, "part": {"S": part}}


def _rows(items: Iterable[Document]) -> list[list[Any]]:
    return [[item["id"]["S"], number_in(item, "version")] for item in items if item["part"]["S"] == _ITEM]
