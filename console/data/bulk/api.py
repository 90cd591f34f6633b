from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.data.bulk import lifecycle
from console.data.bulk import serializers as shapes
from console.data.bulk.models import BulkEdit
from console.data.history.selections import selection_of
from console.data.tables import directory

_DETAIL = shapes.BulkEditDetailSerializer


@extend_schema(tags=["bulk-edits"])
@route("tables/<table:name>/undo/", post="undo")
@route("tables/<table:name>/bulk-edits/", post="create")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("bulk", create="preview", undo="preview_undo")
class TableBulkEditsEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        summary="Preview an update or a delete of many items",
        request=shapes.BulkEditRequestSerializer,
        responses={202: _DETAIL},
        examples=example({"Scan": {}, "Update": {"UpdateExpression": "REMOVE draft"}}),
    )
    def create(self, request: Request, name: str) -> Response:
        """Nothing is written until it is started."""
        asked = self.validated(shapes.BulkEditRequestSerializer, self.body)
        keys = asked.pop("Keys", None)
        return Response(_DETAIL(lifecycle.begin_edit(name, self.user.username, asked, keys)).data, status=202)

    @extend_schema(
        summary="Preview undoing the changes between two moments",
        request=shapes.UndoRequestSerializer,
        responses={202: _DETAIL},
        examples=example({"application": "billing"}),
    )
    def undo(self, request: Request, name: str) -> Response:
        """Nothing is written until it is started."""
        table, asked = directory.identify(name), self.validated(shapes.UndoRequestSerializer, self.body)
        edit = lifecycle.begin_undo(table, self.user.username, selection_of(table, asked), asked.get("Keys"))
        return Response(_DETAIL(edit).data, status=202)


@route("bulk-edits")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("bulk", BulkEdit, undo="preview_undo")
class BulkEditsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = shapes.BulkEditSerializer
    path_parameters = [OpenApiParameter("id", int, "path")]
    lookup_field = "id"
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(
        summary="List bulk edits and undos, newest first", parameters=[shapes.BulkEditFilterSerializer]
    )
    def list(self, request: Request) -> Response:
        wanted = self.validated(shapes.BulkEditFilterSerializer, request.query_params)
        return self.paged(
            BulkEdit.objects.filter(**wanted).defer("request_json", "keys_json", "preview_json")
        )

    @extend_schema(summary="Get a bulk edit's preview and progress", responses=_DETAIL)
    def retrieve(self, request: Request, **path: str) -> Response:
        return Response(_DETAIL(lifecycle.find(self._id)).data)

    @extend_schema(
        summary="Write the items that a preview has counted",
        request=shapes.StartBulkEditSerializer,
        responses=_DETAIL,
    )
    @action(["post"], detail=True)
    def start(self, request: Request, **path: str) -> Response:
        """To repeat it does no harm."""
        rate = self.validated(shapes.StartBulkEditSerializer, self.body).get("items_per_second")
        return Response(_DETAIL(lifecycle.start(self._id, self.user.username, rate)).data)

    @extend_schema(summary="Cancel a bulk edit. What it has written stays", responses=_DETAIL)
    @action(["post"], detail=True)
    def cancel(self, request: Request, **path: str) -> Response:
        return Response(_DETAIL(lifecycle.stop(self._id)).data)

    @extend_schema(summary="Preview undoing a bulk edit, as a new one", responses={202: _DETAIL})
    @action(["post"], detail=True)
    def undo(self, request: Request, **path: str) -> Response:
        return Response(_DETAIL(lifecycle.begin_undo_of(self._id, self.user.username)).data, status=202)

    @extend_schema(
        summary="List the items that were skipped or failed, with the reasons",
        parameters=[shapes.OmissionFilterSerializer],
        responses=shapes.OmissionSerializer(many=True),
    )
    @action(["get"], detail=True, serializer_class=shapes.OmissionSerializer)
    def omitted(self, request: Request, **path: str) -> Response:
        wanted = self.validated(shapes.OmissionFilterSerializer, request.query_params)
        return self.paged(lifecycle.find(self._id).omissions.filter(**wanted))

    @property
    def _id(self) -> int:
        return int(self.kwargs["id"])
