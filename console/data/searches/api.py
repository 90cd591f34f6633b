from uuid import UUID

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.catalog import region_list
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.data.searches import saved
from console.data.searches import serializers as shapes
from console.data.searches.code import WRITERS
from storeengine import regions
from storeengine.errors import ValidationError

_SAVED = shapes.SavedSearchSerializer


@route("tables/<table:name>/searches/", get="list", post="create")
@route(
    "tables/<table:name>/searches/<uuid:search_id>/", get="retrieve", patch="partial_update", delete="destroy"
)
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("search", create="save")
class SavedSearchesEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = _SAVED

    @extend_schema(summary="List a table's saved searches")
    def list(self, request: Request, name: str) -> Response:
        return self.paged(saved.of_table(name))

    @extend_schema(
        summary="Save a search",
        request=shapes.SaveSearchSerializer,
        responses={201: _SAVED},
        examples=example({"name": "The first note", "parameters": "partition=n-1"}),
    )
    def create(self, request: Request, name: str) -> Response:
        wanted = self.validated(shapes.SaveSearchSerializer, self.body)
        return Response(_SAVED(saved.add(name, **wanted)).data, status=201)

    @extend_schema(summary="Get a saved search")
    def retrieve(self, request: Request, name: str, search_id: UUID) -> Response:
        return Response(_SAVED(saved.find(name, search_id)).data)

    @extend_schema(summary="Rename or replace a saved search", request=shapes.ChangeSearchSerializer)
    def partial_update(self, request: Request, name: str, search_id: UUID) -> Response:
        changes = self.validated(shapes.ChangeSearchSerializer, self.body)
        return Response(_SAVED(saved.change(name, search_id, **changes)).data)

    @extend_schema(summary="Remove a saved search")
    def destroy(self, request: Request, name: str, search_id: UUID) -> Response:
        search = saved.find(name, search_id)
        request._request.audited_row = search.name  # type: ignore[attr-defined]
        search.delete()
        return Response(status=204)


@route("tables/<table:name>/code/", post="write")
@requires(Role.VIEWER, write=Role.VIEWER)
class CodeEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        summary="Write a Query or Scan as code",
        request=shapes.SearchSerializer,
        responses=shapes.CodeSerializer,
        examples=example({"Scan": {"FilterExpression": "attribute_exists(likes)"}}),
    )
    def write(self, request: Request, name: str) -> Response:
        search = shapes.search_in(name, self.validated(shapes.SearchSerializer, self.body))
        if search is None:
            raise ValidationError("Give either Query or Scan.")
        place = settings.RINGSIDE_API_URL, region_list.name_of(regions.current())
        return Response({language: write(search, *place) for language, write in WRITERS.items()})
