from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.roles import Role, audited, requires
from console.operate.scrub import starting
from console.operate.scrub.models import Scrub
from console.operate.scrub.serializers import ScrubSerializer
from storeengine.errors import ResourceNotFoundError


@route("scrubs")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("scrub", create="start")
class ScrubsEndpoint(Endpoint):
    serializer_class = ScrubSerializer
    lookup_field = "id"
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(summary="List scrubs, newest first")
    def list(self, request: Request) -> Response:
        return self.paged(Scrub.objects.all())

    @extend_schema(
        summary="Compare all replicas and repair those that differ",
        description="If a scrub is under way, the reply is that one, with status 200.",
        responses={200: ScrubSerializer, 201: ScrubSerializer},
    )
    def create(self, request: Request) -> Response:
        scrub, is_new = starting.start(request.user.get_username())
        return Response(ScrubSerializer(scrub).data, status=201 if is_new else 200)

    @extend_schema(summary="Get a scrub", parameters=[OpenApiParameter("id", int, "path")])
    def retrieve(self, request: Request, **path: str) -> Response:
        if scrub := Scrub.objects.filter(id=path["id"]).first():
            return Response(ScrubSerializer(scrub).data)
        raise ResourceNotFoundError(f"There is no scrub {path['id']}.")
