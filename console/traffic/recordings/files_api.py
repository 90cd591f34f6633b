"""A recording as its file has it: downloaded, uploaded, priced and compared."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.catalog.tables import entries
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.parsers import UploadParser
from console.common.roles import Role, audited, requires
from console.designer.costs.price_list import current_prices
from console.traffic.recordings import lifecycle, serializers
from console.traffic.recordings.files import pricing, wording
from console.traffic.recordings.files.comparison import compare
from console.traffic.recordings.files.format import MAX_FILE_BYTES, read, write
from console.traffic.recordings.files.names import steady_name
from console.traffic.recordings.files.steady import file_of
from console.traffic.recordings.models import Recording
from console.traffic.recordings.reading import as_file, contents_of, find


class _RecordingParser(UploadParser):
    max_file_bytes = MAX_FILE_BYTES


@route("recordings/import/", post="create")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("recording", Recording, create="import")
class RecordingImportEndpoint(Endpoint):
    in_sandboxes = True
    parser_classes = [_RecordingParser]

    @extend_schema(
        summary="Make a recording of a file",
        request=serializers.RecordingFileSerializer,
        responses={201: serializers.RecordingSerializer},
    )
    def create(self, request: Request) -> Response:
        upload = self.validated(serializers.RecordingFileSerializer, request.data)["file"]
        recording = lifecycle.keep(read(upload.read(MAX_FILE_BYTES + 1)), upload.name, self.user.username)
        return Response(serializers.RecordingSerializer(recording).data, status=201)


@route("recordings/<number:pk>/file/", get="file")
@route("recordings/<number:pk>/diff/", get="diff")
@route("recordings/<number:pk>/price/", post="price")
@requires(Role.VIEWER, price=Role.VIEWER)
@audited("recording", price=None)
class RecordingReportsEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        summary="Get a recording's file",
        parameters=[serializers.FileOptionsSerializer],
        responses=OpenApiTypes.OBJECT,
    )
    def file(self, request: Request, pk: str) -> HttpResponse:
        wildcards = self.validated(serializers.FileOptionsSerializer, request.query_params)["name"]
        recording = find(pk)
        filename = f"{slugify(str(recording).removesuffix('.json')) or 'traffic'}.json"
        headers = {"Content-Disposition": content_disposition_header(True, filename)}
        return HttpResponse(write(as_file(recording, wildcards)), "application/json", headers=headers)

    @extend_schema(
        summary="Compare a recording with an older one",
        parameters=[serializers.DiffOptionsSerializer],
        responses=serializers.RecordingDiffSerializer,
    )
    def diff(self, request: Request, pk: str) -> Response:
        asked = self.validated(serializers.DiffOptionsSerializer, request.query_params)
        old, new = as_file(find(asked["old"])), as_file(find(pk))
        comparison = compare(old, new, asked["tolerance"], per_call=asked["per_call"])
        return Response(wording.describe(comparison) | {"markdown": wording.as_markdown(comparison)})

    @extend_schema(
        summary="Price a recording, once and for a month",
        description="Without a total, the rate is that of the seconds in which it had requests.",
        request=serializers.VolumeSerializer,
        responses=serializers.RecordingPriceSerializer,
        examples=example({"calls_per_s": 200, "items": {"orders": 5_000_000}}),
    )
    def price(self, request: Request, pk: str) -> Response:
        volume = pricing.volume_of(self.validated(serializers.VolumeSerializer, self.body))
        recording = find(pk)
        contents = contents_of(recording)
        measured = pricing.Measured(
            None if recording.is_uploaded else contents.busy_s,
            pricing.measured_sizes(contents.patterns),
            {
                steady_name(table.name): "STANDARD_INFREQUENT_ACCESS"
                for table in entries.load(deleting=False)
                if table.definition.table_class not in (None, "STANDARD")
            },
        )
        file = file_of(contents.patterns, is_complete=recording.is_complete)
        return Response(pricing.price(file, volume, current_prices(), measured) | {"busy_s": measured.busy_s})
