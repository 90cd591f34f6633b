"""Scratch copies of a design's tables, reached as any client reaches them: by boto3 and the wire endpoint."""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from console.access.accounts.own_client import access_key, connect
from console.designer.model.design import TableDesign
from console.designer.model.tables import create_request, definition_of
from console.lab.runs.runner import Runner
from console.lab.verify.models import Verification
from storeengine.errors import UnavailableError, ValidationError
from storeengine.items.indexes import index_key
from storeengine.items.schema import THROTTLING_TAG
from storeengine.items.types import Document, Item

_BATCH_ITEMS = 25
_READY_S = 60


class TableCopies:
    def __init__(self, runner: Runner[Verification]) -> None:
        self._client = connect(access_key(), "ringside-verify", attempts=4)
        self._names = (f"{runner.run.prefix}{number}" for number in count(1))
        self._runner = runner

    @contextmanager
    def copy(self, table: TableDesign) -> Iterator[TableDesign]:
        """An empty table with the same keys and indexes. Nothing throttles or protects it."""
        copy = replace(
            table,
            name=next(self._names),
            indexes=tuple(replace(index, settings={}) for index in table.indexes),
            capacity=None,
            stream=None,
            settings={"Tags": [{"Key": THROTTLING_TAG, "Value": "off"}]},
        )
        self.call("CreateTable", create_request(copy))
        try:
            self._runner.wait_for(
                lambda: self.describe(copy)["TableStatus"] == "ACTIVE", "a scratch table", _READY_S
            )
            yield copy
        finally:
            self.call("DeleteTable", {"TableName": copy.name})

    def describe(self, table: TableDesign) -> Document:
        description: Document = self.call("DescribeTable", {"TableName": table.name})["Table"]
        return description

    def put(self, table: TableDesign, items: Sequence[Item]) -> None:
        for start in range(0, len(items), _BATCH_ITEMS):
            left = {
                table.name: [{"PutRequest": {"Item": item}} for item in items[start : start + _BATCH_ITEMS]]
            }
            while left:
                left = self.call("BatchWriteItem", {"RequestItems": left}).get("UnprocessedItems", {})

    def wait_for_indexes(self, table: TableDesign, items: Sequence[Item]) -> None:
        """Global indexes lag. `items` are all that the table holds."""
        definition = definition_of(table)
        wanted = {
            index.name: sum(index_key(definition.keys, index, item) is not None for item in items)
            for index in definition.global_indexes
        }

        def has_all(name: str) -> bool:
            request = {"TableName": table.name, "IndexName": name, "Select": "COUNT"}
            return bool(sum(reply["Count"] for reply in self._replies("Scan", request)) >= wanted[name])

        self._runner.wait_for(lambda: all(map(has_all, wanted)), "an index to catch up", _READY_S)

    def consumed(self, operation: str, request: Document) -> Counter[str | None]:
        """The ConsumedCapacity of one call with all of its pages, by index. None is the table."""
        units: Counter[str | None] = Counter()
        for reply in self._replies(operation, {**request, "ReturnConsumedCapacity": "INDEXES"}):
            reported = reply["ConsumedCapacity"]
            for one in reported if isinstance(reported, list) else [reported]:
                indexes = one.get("GlobalSecondaryIndexes", {}) | one.get("LocalSecondaryIndexes", {})
                for name, part in {None: one.get("Table", {}), **indexes}.items():
                    units[name] += part.get("CapacityUnits", 0)
        return units

    def call(self, operation: str, request: Document) -> Document:
        from botocore import xform_name
        from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError

        self._runner.stop_if_asked()
        try:
            reply: Document = getattr(self._client, xform_name(operation))(**_with_bytes(request))
        except ParamValidationError as error:
            raise ValidationError(str(error)) from error
        except ClientError as error:
            is_ours = error.response["ResponseMetadata"]["HTTPStatusCode"] < 500
            message = f"{operation} failed: {error.response['Error']['Message']}"
            raise (ValidationError if is_ours else UnavailableError)(message) from error
        except BotoCoreError as error:
            raise UnavailableError(f"The endpoint did not answer: {error}") from error
        return reply

    def _replies(self, operation: str, request: Document) -> Iterator[Document]:
        while True:
            yield (reply := self.call(operation, request))
            if left := reply.get("UnprocessedKeys") or reply.get("UnprocessedItems"):
                request = {**request, "RequestItems": left}
            elif "LastEvaluatedKey" in reply and "Limit" not in request:
                request = {**request, "ExclusiveStartKey": reply["LastEvaluatedKey"]}
            else:
                return


def _with_bytes(node: Any, member: str = "") -> Any:
    """boto3 takes binary values as bytes, where DynamoDB's JSON has base64."""
    if isinstance(node, dict):
        return {name: _with_bytes(child, name) for name, child in node.items()}
    if isinstance(node, list | tuple):
        return [_with_bytes(child, member) for child in node]
    return b64decode(node) if isinstance(node, str) and member in ("B", "BS") else node
