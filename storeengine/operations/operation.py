"""An operation is the shape of its request and the function that serves it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from storeengine.errors import ValidationError
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.requests.parameters import table_name
from storeengine.operations.requests.shapes import Structure, Violation, refuse


@dataclass(frozen=True, slots=True)
class PlainOperation:
    shape: Structure
    serve: Callable[[Context, Document], Awaitable[Document]]

    def __call__(self, context: Context, request: Document) -> Awaitable[Document]:
        self.shape.validate(request)
        return self.serve(context, request)


@dataclass(frozen=True, slots=True)
class TableOperation:
    """An operation with a TableName, which is checked before the shape and handed to `serve`.

    DynamoDB words a missing name differently in the operations that manage tables.
    """

    shape: Structure
    serve: Callable[[Context, str, Document], Awaitable[Document]]
    manages_table: bool = False

    def __call__(self, context: Context, request: Document) -> Awaitable[Document]:
        reference = request.get("TableName")
        if reference is None:
            if self.manages_table:
                raise ValidationError(
                    "The parameter 'TableName' is required but was not present in the request"
                )
            refuse([Violation("null", "Member must not be null", ("tableName",))])
        name = table_name(reference)
        self.shape.validate(request)
        return self.serve(context, name, request)


Operation: TypeAlias = PlainOperation | TableOperation
