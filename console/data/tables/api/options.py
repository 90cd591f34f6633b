"""The settings of a table that UpdateTable does not cover."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.data.tables import directory
from console.data.tables.api.dynamodb_shapes import dynamodb
from storeengine.items.schema import THROTTLING_TAG

_TAG_KEY = OpenApiParameter("key", str, "path", description="The tag's key.")


@extend_schema(tags=["tables"])
@route("tables/<table:name>/ttl/", get="retrieve", put="update")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("table", update="set_ttl")
class TimeToLiveEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = dynamodb("TimeToLiveDescription")

    @extend_schema(summary="Show a table's time to live")
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(directory.time_to_live(name))

    @extend_schema(
        summary="Turn time to live on or off",
        request=dynamodb("TimeToLiveSpecification"),
        examples=example({"Enabled": True, "AttributeName": "expires"}),
    )
    def update(self, request: Request, name: str) -> Response:
        directory.set_time_to_live(name, self.body)
        return Response(directory.time_to_live(name))


@extend_schema(tags=["tables"])
@route("tables/<table:name>/tags/", get="list", post="create")
@route("tables/<table:name>/tags/<path:key>/", delete="destroy")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("table", create="tag", destroy="untag")
class TagsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = dynamodb("Tag")

    @extend_schema(summary="List a table's tags")
    def list(self, request: Request, name: str) -> Response:
        tags = sorted(directory.identify(name).definition.tags.items())
        return self.paged([{"Key": key, "Value": value} for key, value in tags], lambda page: page)

    @extend_schema(
        summary="Add or change tags",
        request=dynamodb("TagResourceInput", without=("ResourceArn",)),
        responses={204: None},
        examples=example({"Tags": [{"Key": THROTTLING_TAG, "Value": "strict"}]}),
    )
    def create(self, request: Request, name: str) -> Response:
        directory.tag(name, self.body.get("Tags"))
        return Response(status=204)

    @extend_schema(summary="Remove a tag", parameters=[_TAG_KEY])
    def destroy(self, request: Request, name: str, key: str) -> Response:
        directory.untag(name, key)
        return Response(status=204)
