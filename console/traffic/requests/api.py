from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.roles import Role, requires
from console.traffic.requests import search
from console.traffic.requests.replies import describe_records
from storeengine.errors import ResourceNotFoundError


class SearchSerializer(serializers.Serializer[Any]):
    operation = serializers.CharField(required=False)
    table = serializers.CharField(required=False, help_text="A table or a queue.")
    key = serializers.CharField(required=False, trim_whitespace=False, help_text="A key attribute's value.")
    application = serializers.CharField(required=False)
    error = serializers.CharField(required=False, help_text="An error's code, or `*` for any.")
    pattern = serializers.CharField(required=False)


@route("requests")
@requires(Role.VIEWER)
class RequestsEndpoint(Endpoint):
    in_sandboxes = True
    lookup_field = "id"

    @extend_schema(
        summary="List the endpoint's requests, newest first",
        operation_id="requests_list",
        parameters=[SearchSerializer],
        responses=OpenApiTypes.OBJECT,
    )
    def list(self, request: Request) -> Response:
        asked: dict[Any, str] = self.validated(SearchSerializer, request.query_params)
        rows = search.matching({field: [text] for field, text in asked.items()}).values_list(
            "record", flat=True
        )
        return self.paged(rows, lambda page: describe_records([search.decode_record(row) for row in page]))

    @extend_schema(
        summary="Get a request by its x-amzn-RequestId",
        parameters=[OpenApiParameter("id", str, "path")],
        responses=OpenApiTypes.OBJECT,
    )
    def retrieve(self, request: Request, **path: str) -> Response:
        if record := search.find(path["id"]):
            return Response(describe_records([record])[0])
        raise ResourceNotFoundError("There is no record of that request.")
