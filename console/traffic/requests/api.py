from collections.abc import Iterator
from contextlib import suppress

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from console.common.rest.base import Endpoint, route
from console.common.roles import Role, requires
from console.traffic.model.records import Field
from console.traffic.requests import coverage, search, shapes
from console.traffic.requests.links import add_links
from console.traffic.requests.replies import describe_records
from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.numbers import parse_number
from storeengine.items.types import Document

_EXACT_FIELDS: tuple[Field, ...] = ("table", "application", "operation", "error", "invocation")
_MAX_ATTEMPTS = 100


@route("requests")
@requires(Role.VIEWER)
class RequestsEndpoint(Endpoint):
    """Records hold keys, so they take what reading items does: any role, within a token's sandbox."""

    in_sandboxes = True
    lookup_field = "id"
    lookup_value_regex = "[^/]+"
    pagination_class = None

    @extend_schema(
        summary="Search the endpoint's requests, newest first",
        operation_id="requests_list",
        parameters=[shapes.RequestSearchSerializer],
        responses={200: shapes.RequestPageSerializer},
    )
    def list(self, request: Request) -> Response:
        """Matches are not counted. A `search` that is a request's id gives it, whatever else is asked."""
        asked = self.validated(shapes.RequestSearchSerializer, request.query_params)
        if record := search.find(asked.get("search", "").strip()):
            return Response({"next": None, "results": describe_records([record])})
        size, following = asked["page_size"], None
        found = search.newest([*_wanted(asked)], size + 1, asked.get("before"))
        if len(found) > size:
            found.popitem()
            following = replace_query_param(request.build_absolute_uri(), "before", min(found))
        # Each process stores its second's records together.
        records = sorted(found.values(), key=lambda record: -record.at)
        return Response({"next": following, "results": describe_records(records)})

    @extend_schema(
        summary="Get a request by its x-amzn-RequestId",
        parameters=[OpenApiParameter("id", str, "path")],
        responses=shapes.RequestDetailSerializer,
    )
    def retrieve(self, request: Request, **path: str) -> Response:
        """A 404 says why the record may be missing."""
        record = search.find(path["id"])
        if record is None:
            absence = coverage.absence(path["id"], sees_other_sandboxes=not self.is_confined)
            return Response({"code": ResourceNotFoundError.code, **absence}, status=404)
        attempts = [record]
        if record.invocation:
            found = search.newest([[("invocation", record.invocation)]], _MAX_ATTEMPTS)
            attempts = sorted(found.values(), key=lambda one: (one.attempt, one.at))
        described, *others = describe_records([record, *attempts])
        return Response(add_links(described, record) | {"attempts": others})

    @extend_schema(summary="Say how many requests left no record", responses=shapes.RequestCoverageSerializer)
    @action(detail=False)
    def coverage(self, request: Request) -> Response:
        return Response(coverage.coverage())


def _wanted(asked: Document) -> Iterator[search.Choices]:
    yield from ([(field, asked[field])] for field in _EXACT_FIELDS if field in asked)
    for text in asked.get("key", ()):
        yield [("key", text)]
    if text := asked.get("search"):
        yield [("key", text), *_spellings(text.strip()), ("invocation", text.strip())]
    if "pattern" in asked:
        yield [("pattern", member) for member in search.members_of(asked["pattern"])]


def _spellings(text: str) -> Iterator[tuple[Field, str]]:
    """A number is recorded in its shortest form, whatever the client wrote."""
    yield "key", text
    with suppress(ValidationError):
        yield "key", parse_number(text)
