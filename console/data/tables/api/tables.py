"""The REST endpoints for tables and their items."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import route
from console.common.rest.forwarding import KEY, ForwardingEndpoint, example
from console.common.rest.serializers import Shape
from console.common.roles import Role, audited, requires
from console.data.tables import directory
from console.data.tables.api import item_shapes, table_shapes
from console.data.tables.api.dynamodb_shapes import dynamodb
from console.data.tables.items import Items
from storeengine.items.types import Document

_TABLE = {
    "TableName": "notes",
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}
_OPTIONS: dict[str, type[Shape]] = {
    **dict.fromkeys(("GetItem", "Query", "Scan"), item_shapes.ReadOptionsSerializer),
    **dict.fromkeys(("PutItem", "DeleteItem"), item_shapes.WriteOptionsSerializer),
    "UpdateItem": item_shapes.ZoneOptionSerializer,
}


def _item_action(
    operation: str, summary: str, sample: Document, reply: type[Shape] | None = None
) -> Callable[[Any], Any]:
    """Route a method as `POST tables/NAME/verb/`, and describe it as that operation of DynamoDB."""
    verb = operation.removesuffix("Item").lower()
    conflict = {409: item_shapes.ConflictSerializer} if verb in ("put", "update", "delete") else {}
    describe = extend_schema(
        operation_id=f"items_{verb}",
        summary=summary,
        tags=["items"],
        request=dynamodb(f"{operation}Input", _OPTIONS[operation], without=("TableName",)),
        responses={200: reply or dynamodb(f"{operation}Output"), **conflict},
        examples=example(sample),
    )
    route = action(methods=["post"], detail=True, url_path=verb, url_name=verb)
    return lambda method: describe(route(method))


@route("tables")
@requires(
    Role.VIEWER,
    change=Role.ADMIN,
    get_item=Role.VIEWER,
    query=Role.VIEWER,
    scan=Role.VIEWER,
    put_item=Role.OPERATOR,
    update_item=Role.OPERATOR,
    delete_item=Role.OPERATOR,
)
@audited("table", put_item="item.put", update_item="item.update", delete_item="item.delete")
class TablesEndpoint(ForwardingEndpoint):
    in_sandboxes = True
    serializer_class = table_shapes.TableSerializer
    lookup_field = "name"
    lookup_value_regex = directory.NAME_PATTERN

    @extend_schema(summary="List the tables")
    def list(self, request: Request) -> Response:
        return self.paged(directory.names(), directory.describe_each)

    @extend_schema(
        summary="Create a table",
        request=dynamodb("CreateTableInput", table_shapes.ReplicatedSerializer),
        examples=example(_TABLE),
    )
    def create(self, request: Request) -> Response:
        """Answers once the table is ACTIVE."""
        return Response(directory.create(self.body), status=201)

    @extend_schema(summary="Describe a table")
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(directory.describe(name))

    @extend_schema(
        summary="Change a table",
        request=dynamodb("UpdateTableInput", table_shapes.ReplicatedSerializer, without=("TableName",)),
        examples=example({"StreamSpecification": {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}}),
    )
    def partial_update(self, request: Request, name: str) -> Response:
        """UpdateTable."""
        return Response(directory.update(name, self.body))

    @extend_schema(summary="Delete a table and its items")
    def destroy(self, request: Request, name: str) -> Response:
        directory.delete(name)
        return Response(status=204)

    @_item_action("GetItem", "Read an item", {"Key": KEY}, item_shapes.VersionsSerializer)
    def get_item(self, request: Request, name: str) -> Response:
        """GetItem, but consistent unless `ConsistentRead` is false. There may be several versions."""
        items, members, _ = self._open(name, "GetItem")
        return Response(items.versioned.get(members))

    @_item_action(
        "PutItem",
        "Write an item",
        {"Item": {**KEY, "text": {"S": "hello"}}},
        dynamodb("PutItemOutput", item_shapes.WrittenSerializer),
    )
    def put_item(self, request: Request, name: str) -> Response:
        """PutItem. With a `context`, it succeeds only if the item is still as that context saw it.

        On a leaderless table it replaces the versions that the context saw, and becomes a sibling of others.
        """
        items, members, context = self._open(name, "PutItem")
        return Response(items.versioned.put(members, context))

    @_item_action(
        "UpdateItem",
        "Change an item",
        {"Key": KEY, "UpdateExpression": "ADD likes :n", "ExpressionAttributeValues": {":n": {"N": "1"}}},
    )
    def update_item(self, request: Request, name: str) -> Response:
        """UpdateItem."""
        return self._forward(name, "UpdateItem")

    @_item_action(
        "DeleteItem",
        "Delete an item",
        {"Key": KEY},
        dynamodb("DeleteItemOutput", item_shapes.WrittenSerializer),
    )
    def delete_item(self, request: Request, name: str) -> Response:
        """DeleteItem. With a `context`, it succeeds only if the item is still as that context saw it.

        On a leaderless table it removes the versions that the context saw, or without one what a read finds.
        """
        items, members, context = self._open(name, "DeleteItem")
        return Response(items.versioned.delete(members, context))

    @_item_action(
        "Query",
        "Read a partition's items",
        {"KeyConditionExpression": "id = :id", "ExpressionAttributeValues": {":id": KEY["id"]}},
    )
    def query(self, request: Request, name: str) -> Response:
        """Query. For the next page, send `LastEvaluatedKey` back as `ExclusiveStartKey`."""
        return self._forward(name, "Query")

    @_item_action("Scan", "Read every item", {"Limit": 25})
    def scan(self, request: Request, name: str) -> Response:
        """Scan. For the next page, send `LastEvaluatedKey` back as `ExclusiveStartKey`."""
        return self._forward(name, "Scan")

    def _forward(self, name: str, operation: str) -> Response:
        items, members, _ = self._open(name, operation)
        return Response(items.call(operation, members))

    def _open(self, name: str, operation: str) -> tuple[Items, Document, str | None]:
        """The table's items, DynamoDB's members of the body, and its context."""
        members, chosen = self.split_body(_OPTIONS[operation])
        return Items(name, chosen.get("zone"), chosen.get("as_of")), members, chosen.get("context")
