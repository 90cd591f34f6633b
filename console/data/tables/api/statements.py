"""PartiQL and transactions. Their requests name their own tables."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster import runtime
from console.common.rest.base import route
from console.common.rest.forwarding import KEY, ForwardingEndpoint, example
from console.common.roles import Role, audited, requires
from console.data.tables.api.dynamodb_shapes import dynamodb
from console.data.tables.api.item_shapes import ZoneOptionSerializer
from storeengine.expressions.partiql.tokens import is_select
from storeengine.items.types import Document

_SELECT = {"Statement": 'SELECT * FROM "notes" WHERE id = ?', "Parameters": [KEY["id"]]}


def _operation(name: str, summary: str, sample: Document) -> Callable[[Any], Any]:
    describe = extend_schema(
        summary=summary,
        request=dynamodb(f"{name}Input", ZoneOptionSerializer),
        responses=dynamodb(f"{name}Output"),
        examples=example(sample),
    )
    return lambda method: describe(action(methods=["post"], detail=False)(method))


def _only_selects(body: Document) -> bool:
    """Whether the request plainly changes nothing. The engine names what it lacks or garbles."""
    lists = (body.get("Statements"), body.get("TransactStatements"))
    holders = [body, *(one for found in lists if isinstance(found, list) for one in found)]
    texts = (one.get("Statement") for one in holders if isinstance(one, dict))
    return all(is_select(text) for text in texts if isinstance(text, str))


class _OperationsEndpoint(ForwardingEndpoint):
    in_sandboxes = True

    def _forward(self, operation: str) -> Response:
        members, options = self.split_body(ZoneOptionSerializer)
        return Response(runtime.call(operation, members, zone=options.get("zone")))


@route("statements")
@requires(Role.VIEWER, change=Role.VIEWER)
@audited("item", execute="partiql", batch="partiql", transaction="partiql")
class StatementsEndpoint(_OperationsEndpoint):
    def _forward(self, operation: str) -> Response:
        if not _only_selects(self.body):
            self.demand(Role.OPERATOR)
        return super()._forward(operation)

    @_operation("ExecuteStatement", "Run a statement", _SELECT)
    def execute(self, request: Request) -> Response:
        """ExecuteStatement. For the next page, send the same request with `NextToken`."""
        return self._forward("ExecuteStatement")

    @_operation("BatchExecuteStatement", "Run statements one by one", {"Statements": [_SELECT]})
    def batch(self, request: Request) -> Response:
        """BatchExecuteStatement. A statement that fails has an `Error` in its response."""
        return self._forward("BatchExecuteStatement")

    @_operation("ExecuteTransaction", "Run statements as one transaction", {"TransactStatements": [_SELECT]})
    def transaction(self, request: Request) -> Response:
        """ExecuteTransaction."""
        return self._forward("ExecuteTransaction")


@route("transactions")
@requires(Role.VIEWER, change=Role.OPERATOR, read=Role.VIEWER)
@audited("item", write="transact")
class TransactionsEndpoint(_OperationsEndpoint):
    @_operation(
        "TransactWriteItems",
        "Write several items, or none",
        {"TransactItems": [{"Put": {"TableName": "notes", "Item": KEY}}]},
    )
    def write(self, request: Request) -> Response:
        """TransactWriteItems. If it is cancelled, the error has `CancellationReasons`."""
        return self._forward("TransactWriteItems")

    @_operation(
        "TransactGetItems",
        "Read several items at one moment",
        {"TransactItems": [{"Get": {"TableName": "notes", "Key": KEY}}]},
    )
    def read(self, request: Request) -> Response:
        """TransactGetItems."""
        return self._forward("TransactGetItems")
