import msgspec
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.traffic.recordings.reading import find
from console.traffic.what_if import asking
from console.traffic.what_if.changes import Changes
from console.traffic.what_if.material import Material
from console.traffic.what_if.serializers import (
    IndexProposalsSerializer,
    NewWhatIfSerializer,
    WhatIfSerializer,
    describe_material,
)


@route("recordings/<number:recording_id>/proposals/", get="proposals")
@route("recordings/<number:recording_id>/what-ifs/", get="list", post="create")
@route("patterns/<str:pattern_id>/try-index/", post="try_index")
@route("what-ifs/<number:what_if_id>/", get="retrieve")
@route("what-ifs/<number:what_if_id>/cancel/", post="cancel")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("what_if", create="start")
class WhatIfsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = WhatIfSerializer
    path_parameters = [
        OpenApiParameter("recording_id", int, "path"),
        OpenApiParameter("what_if_id", int, "path"),
        OpenApiParameter("pattern_id", str, "path"),
    ]

    @extend_schema(
        summary="Propose indexes for a recording's Scans and wasteful Queries",
        responses=IndexProposalsSerializer,
    )
    def proposals(self, request: Request, recording_id: str) -> Response:
        return Response(describe_material(Material.of(find(recording_id))))

    @extend_schema(summary="List a recording's what-ifs, newest first")
    def list(self, request: Request, recording_id: str) -> Response:
        return self.paged(find(recording_id).what_ifs.all())

    @extend_schema(
        summary="Start to measure a change on copies of a recording's tables",
        request=NewWhatIfSerializer,
        responses={202: WhatIfSerializer},
        examples=example({"billing": {"mode": "provisioned"}}),
    )
    def create(self, request: Request, recording_id: str) -> Response:
        recording, wanted = find(recording_id), self.validated(NewWhatIfSerializer, self.body)
        patterns = [wanted.pop("proposal")] if "proposal" in wanted else []
        what_if = asking.ask(recording, self.user, msgspec.convert(wanted, Changes), patterns)
        return Response(WhatIfSerializer(what_if).data, status=202)

    @extend_schema(
        summary="Record a pattern's next calls, and measure the index that is proposed for it",
        request=None,
        responses={202: WhatIfSerializer},
    )
    def try_index(self, request: Request, pattern_id: str) -> Response:
        return Response(WhatIfSerializer(asking.try_index(pattern_id, self.user)).data, status=202)

    @extend_schema(summary="Get a what-if")
    def retrieve(self, request: Request, what_if_id: str) -> Response:
        return Response(WhatIfSerializer(asking.find(what_if_id)).data)

    @extend_schema(summary="Cancel a what-if", request=None)
    def cancel(self, request: Request, what_if_id: str) -> Response:
        return Response(WhatIfSerializer(asking.cancel(asking.find(what_if_id))).data)
