"""A table's stream, with its shards merged."""

from drf_spectacular.utils import extend_schema
from rest_framework.fields import BooleanField, CharField, ChoiceField, DictField, IntegerField, ListField
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.serializers import Shape, StrictShape
from console.common.roles import Role, requires
from console.data.tables import tail


class StreamReadSerializer(StrictShape):
    cursor = CharField(required=False, max_length=65536, help_text="From the last reply. Lasts 15 minutes.")
    start = ChoiceField(list(tail.STARTS), default="latest", help_text="Where to begin, without a cursor.")
    limit = IntegerField(min_value=1, max_value=1000, default=100)


class StreamPageSerializer(Shape):
    records = ListField(child=DictField(), help_text="As GetRecords gives them, oldest first.")
    cursor = CharField(allow_null=True, help_text="Null once a disabled stream has been read to its end.")
    more = BooleanField(help_text="Whether further records are known to be waiting.")


@route("tables/<table:name>/stream/", post="read")
@requires(Role.VIEWER, change=Role.VIEWER)
class StreamEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        operation_id="stream_read",
        summary="Read a table's stream",
        tags=["streams"],
        request=StreamReadSerializer,
        responses=StreamPageSerializer,
        examples=example({"start": "oldest", "limit": 25}),
    )
    def read(self, request: Request, name: str) -> Response:
        """One cursor covers every shard. Each item's records come in order, and each comes once."""
        asked = self.validated(StreamReadSerializer, self.body)
        cursor = asked.get("cursor") or tail.open_cursor(name, asked["start"])
        return Response(tail.read(name, cursor, asked["limit"]))
