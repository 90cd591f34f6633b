from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.files.errors import FileError, size_in_words
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.parsers import UploadParser
from console.common.roles import Role, audited, requires
from console.data.searches.serializers import search_in
from console.data.transfers import downloads, lifecycle
from console.data.transfers import serializers as shapes
from console.data.transfers.models import Transfer

MAX_PART_BYTES = 128 << 20
"""`web` keeps a request in a temporary file, so a larger file comes in parts."""

_DETAIL = shapes.TransferDetailSerializer


class _PartParser(UploadParser):
    max_file_bytes = MAX_PART_BYTES

    def too_large(self) -> Exception:
        return FileError(
            f"One request takes at most {size_in_words(MAX_PART_BYTES)}. "
            "Send the file in parts, as `ringside import` does."
        )


@route("tables/<table:name>/imports/", post="create")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("transfer", create="import")
class ImportsEndpoint(Endpoint):
    in_sandboxes = True
    parser_classes = [_PartParser]

    @extend_schema(
        summary="Upload a file of items, to be checked and imported",
        request=shapes.ImportUploadSerializer,
        responses={202: _DETAIL},
    )
    def create(self, request: Request, name: str) -> Response:
        choices = self.validated(shapes.ImportUploadSerializer, request.data)
        file = choices.pop("file")
        transfer = lifecycle.begin_import(
            name, file.name, choices.pop("size", file.size), file.chunks(), choices
        )
        return Response(_DETAIL(transfer).data, status=202)


@route("tables/<table:name>/exports/", post="create")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("transfer", create="export")
class ExportsEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        summary="Start exporting a table's items, or a search's results",
        request=shapes.ExportItemsSerializer,
        responses={202: _DETAIL},
        examples=example({"format": "typed-csv"}),
    )
    def create(self, request: Request, name: str) -> Response:
        wanted = self.validated(shapes.ExportItemsSerializer, self.body)
        search = search_in(name, wanted)
        transfer = lifecycle.begin_export(name, wanted["format"], wanted["gzip"], wanted.get("as_of"), search)
        return Response(_DETAIL(transfer).data, status=202)


@route("transfers")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("transfer", Transfer, parts=None, check=None)
class TransfersEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = shapes.TransferSerializer
    path_parameters = [OpenApiParameter("id", int, "path")]
    lookup_field = "id"
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(
        summary="List imports and exports, newest first", parameters=[shapes.TransferFilterSerializer]
    )
    def list(self, request: Request) -> Response:
        wanted = self.validated(shapes.TransferFilterSerializer, request.query_params)
        return self.paged(Transfer.objects.filter(**wanted).defer("preview"))

    @extend_schema(summary="Get a transfer's progress and preview", responses=_DETAIL)
    def retrieve(self, request: Request, **path: str) -> Response:
        return Response(_DETAIL(self._transfer()).data)

    @extend_schema(summary="Delete a transfer with its file and report")
    def destroy(self, request: Request, **path: str) -> Response:
        lifecycle.delete(self._id)
        return Response(status=204)

    @extend_schema(
        summary="Upload the next part of a file", request=shapes.UploadPartSerializer, responses=_DETAIL
    )
    @action(["post"], detail=True, parser_classes=[_PartParser])
    def parts(self, request: Request, **path: str) -> Response:
        part = self.validated(shapes.UploadPartSerializer, request.data)
        return Response(_DETAIL(lifecycle.add_part(self._id, part["offset"], part["file"].chunks())).data)

    @extend_schema(
        summary="Check an upload again with other options",
        request=shapes.ImportOptionsSerializer,
        responses=_DETAIL,
    )
    @action(["post"], detail=True)
    def check(self, request: Request, **path: str) -> Response:
        choices = self.validated(shapes.ImportOptionsSerializer, self.body)
        return Response(_DETAIL(lifecycle.check_again(self._id, choices)).data)

    @extend_schema(
        summary="Start an import that is ready", request=shapes.StartImportSerializer, responses=_DETAIL
    )
    @action(["post"], detail=True)
    def start(self, request: Request, **path: str) -> Response:
        overwrite = self.validated(shapes.StartImportSerializer, self.body).get("overwrite")
        return Response(_DETAIL(lifecycle.start(self._id, overwrite)).data)

    @extend_schema(summary="Cancel a transfer. What it has written stays", responses=_DETAIL)
    @action(["post"], detail=True)
    def cancel(self, request: Request, **path: str) -> Response:
        return Response(_DETAIL(lifecycle.cancel(self._id)).data)

    @extend_schema(
        summary="List the rows that an import refused", responses=shapes.RefusedRowSerializer(many=True)
    )
    @action(["get"], detail=True, serializer_class=shapes.RefusedRowSerializer)
    def refusals(self, request: Request, **path: str) -> Response:
        return self.paged(self._transfer().refusals.all())

    @extend_schema(
        summary="Download every refused row's line and cause", responses={(200, "text/csv"): OpenApiTypes.STR}
    )
    @action(["get"], detail=True)
    def report(self, request: Request, **path: str) -> StreamingHttpResponse:
        return downloads.report(self._transfer())

    @extend_schema(
        summary="Download an export", responses={(200, "application/octet-stream"): OpenApiTypes.BINARY}
    )
    @action(["get"], detail=True)
    def file(self, request: Request, **path: str) -> StreamingHttpResponse:
        return downloads.exported_file(self._transfer())

    @property
    def _id(self) -> int:
        return int(self.kwargs["id"])

    def _transfer(self) -> Transfer:
        return lifecycle.find(self._id)
