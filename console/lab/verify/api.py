from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.serializers import Shape
from console.common.roles import Role, audited, requires
from console.designer.designs import storage
from console.designer.designs.models import SavedDesign
from console.lab.runs import life
from console.lab.verify import runs
from console.lab.verify.models import Verification

_DESIGN_ID = OpenApiParameter("design_id", int, "path")


class VerificationSerializer(Shape):
    id = serializers.UUIDField()
    state = serializers.CharField(help_text="`queued`, `running`, `done` or `failed`.")
    progress = serializers.FloatField(help_text="From 0 to 1.")
    created_at = serializers.DateTimeField()
    agrees = serializers.BooleanField(allow_null=True, help_text="Whether all rows do. Null until done.")
    error = serializers.CharField(allow_null=True)
    patterns = serializers.ListField(
        child=serializers.DictField(),
        help_text="`estimated` and `measured` units a call, in all and by source, or an `error`.",
    )
    storage = serializers.ListField(
        child=serializers.DictField(),
        help_text="`estimated` and `measured` bytes of the items that were stored.",
    )


@route("designs/<number:design_id>/verifications/", get="list", post="create")
@route("verifications/<uuid:run_id>/", get="retrieve")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("design", SavedDesign, create="verify")
class VerificationsEndpoint(Endpoint):
    serializer_class = VerificationSerializer
    # To find the design. Its scratch tables are made in the default sandbox.
    follows_switch = True

    @extend_schema(summary="List a design's latest verifications", parameters=[_DESIGN_ID])
    def list(self, request: Request, design_id: str) -> Response:
        found = runs.of_design(storage.load(int(design_id)).id)
        return self.paged(found, lambda page: [*map(runs.describe, page)])

    @extend_schema(
        summary="Start to check a design's estimate on scratch tables",
        parameters=[_DESIGN_ID],
        request=None,
        responses={202: VerificationSerializer},
    )
    def create(self, request: Request, design_id: str) -> Response:
        return Response(runs.describe(runs.start(storage.load(int(design_id)))), status=202)

    @extend_schema(summary="Get a verification", parameters=[OpenApiParameter("run_id", UUID, "path")])
    def retrieve(self, request: Request, run_id: UUID) -> Response:
        return Response(runs.describe(life.find(Verification, run_id)))
