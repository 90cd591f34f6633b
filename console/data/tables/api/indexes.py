"""A table's secondary indexes."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.data.tables import indexes
from console.data.tables.api.table_shapes import IndexSerializer, NewIndexSerializer

_INDEX = OpenApiParameter("index", str, "path", description="The index's name.")
_NEW_INDEX = {
    "IndexName": "by-author",
    "KeySchema": [{"AttributeName": "author", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "author", "AttributeType": "S"}],
    "Projection": {"ProjectionType": "KEYS_ONLY"},
}


@extend_schema(tags=["indexes"])
@route("tables/<table:name>/indexes/", get="list", post="create")
@route("tables/<table:name>/indexes/<table:index>/", get="retrieve", delete="destroy")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("table", create="add_index", destroy="delete_index")
class IndexesEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = IndexSerializer

    @extend_schema(summary="List a table's indexes")
    def list(self, request: Request, name: str) -> Response:
        return self.paged(indexes.describe_all(name), lambda page: page)

    @extend_schema(
        summary="Add a global index",
        request=NewIndexSerializer,
        responses={202: IndexSerializer},
        examples=example(_NEW_INDEX),
    )
    def create(self, request: Request, name: str) -> Response:
        """It is filled in the background, and can be read once its `IndexStatus` is ACTIVE."""
        return Response(indexes.describe(name, indexes.add(name, self.body)), status=202)

    @extend_schema(summary="Describe an index", parameters=[_INDEX])
    def retrieve(self, request: Request, name: str, index: str) -> Response:
        return Response(indexes.describe(name, index))

    @extend_schema(summary="Delete a global index", parameters=[_INDEX])
    def destroy(self, request: Request, name: str, index: str) -> Response:
        indexes.remove(name, index)
        return Response(status=204)
