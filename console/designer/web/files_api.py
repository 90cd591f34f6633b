"""Importing and exporting designs."""

from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.parsers import UploadParser
from console.common.rest.serializers import Encoding, texts
from console.common.roles import Role, audited, requires
from console.designer.designs import storage
from console.designer.designs.models import SavedDesign
from console.designer.formats.notes import Notes
from console.designer.formats.reading import MAX_FILE_BYTES, read_files
from console.designer.formats.writing import FORMATS, offers, write_design


class _DesignParser(UploadParser):
    max_file_bytes = MAX_FILE_BYTES


class DesignFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(
        allow_empty_file=True,
        help_text="The format is detected. Repeat it for each file of a Terraform folder.",
    )
    encoding = Encoding()


class ImportedDesignSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())


class DesignFormatSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()


class DesignOfferSerializer(DesignFormatSerializer):
    omissions = texts("What the file would lack.")
    refusal = serializers.CharField(allow_null=True, help_text="Why there can be no such file.")


@route("designs/import/", post="create")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("design", SavedDesign, create="import")
class DesignImportEndpoint(Endpoint):
    in_sandboxes = True
    parser_classes = [_DesignParser]

    @extend_schema(request=DesignFileSerializer, responses={201: ImportedDesignSerializer})
    def create(self, request: Request) -> Response:
        """Makes a design of a file. Warnings name what got a stand-in or is kept only for export."""
        given = self.validated(DesignFileSerializer, request.data)
        files = [(str(each.name), each.read(MAX_FILE_BYTES + 1)) for each in request.FILES.getlist("file")]
        notes = Notes()
        design, warnings = read_files(files, given.get("encoding"), notes)
        saved = storage.save(design, notes.triggers)
        if names := ", ".join(trigger["name"] for trigger in notes.triggers):
            warnings.append(f"A deploy makes no trigger. The Triggers page offers these: {names}.")
        return Response({"id": saved.id, "name": saved.name, "warnings": warnings}, status=201)


@route("designs/formats/", get="list")
@route("designs/<number:pk>/export/<name>/", get="retrieve")
@requires(Role.VIEWER)
class DesignExportEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = DesignFormatSerializer

    @extend_schema(operation_id="designs_formats_list")
    def list(self, request: Request) -> Response:
        """The formats that a design can be exported in."""
        return self.paged(FORMATS)

    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=[each.name for each in FORMATS])],
        responses={(200, "text/plain"): OpenApiTypes.STR},
    )
    def retrieve(self, request: Request, pk: str, name: str) -> HttpResponse:
        """The design as a file."""
        filename, text = write_design(storage.load(pk).design, name)
        kind = "application/json" if filename.endswith(".json") else "text/plain; charset=utf-8"
        headers = {"Content-Disposition": content_disposition_header(True, filename)}
        return HttpResponse(text, content_type=kind, headers=headers)


@route("designs/<number:pk>/export/", get="list")
@requires(Role.VIEWER)
class DesignOffersEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = DesignOfferSerializer

    @extend_schema(operation_id="designs_export_list")
    def list(self, request: Request, pk: str) -> Response:
        """The formats, each with what it cannot carry of this design."""
        return self.paged(offers(storage.load(pk).design))
