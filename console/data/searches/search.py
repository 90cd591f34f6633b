"""A Query or Scan that stands for all of its pages."""

from dataclasses import dataclass
from typing import Self

from console.data.tables import directory
from storeengine.errors import ValidationError
from storeengine.items.types import Document
from storeengine.items.values import parse_item
from storeengine.operations.queries.pages import parse_search

_SHARED = (
    *("TableName", "IndexName", "Select", "FilterExpression", "ProjectionExpression"),
    *("ExpressionAttributeNames", "ExpressionAttributeValues", "ConsistentRead"),
)
MEMBERS = {"Query": (*_SHARED, "KeyConditionExpression", "ScanIndexForward"), "Scan": _SHARED}


@dataclass(frozen=True, slots=True)
class Search:
    operation: str
    request: Document
    """It names its table."""

    @classmethod
    def checked(cls, table_name: str, operation: str, members: Document) -> Self:
        table = directory.identify(table_name)
        given = {name: content for name, content in members.items() if content is not None}
        # DynamoDB ignores a misspelt member, and the search would then match too much.
        if others := sorted(given.keys() - {*MEMBERS[operation]}):
            raise ValidationError(f"A {operation} of all pages takes no {others[0]!r:.64}.")
        if given.get("Select") == "COUNT":
            raise ValidationError("Select cannot be COUNT, which gives no items.")
        request = {"TableName": table_name} | directory.addressed(table_name, given)
        parse_search(operation, table_name, request).plan(table)
        if values := request.get("ExpressionAttributeValues"):
            request["ExpressionAttributeValues"] = parse_item(values)
        return cls(operation, request)
