from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.serializers import Shape
from console.common.roles import Role, requires
from console.traffic.log.thinning import KEPT_S
from console.traffic.patterns import windows
from console.traffic.patterns.ranking import Ranking, pattern_in_full
from console.traffic.patterns.serializers import FullPatternSerializer, RankingSerializer

_PAGING = [OpenApiParameter(name, int) for name in ("page", "page_size")]


class WindowSerializer(Shape):
    table = serializers.CharField(required=False, help_text="Only its patterns, and only its units.")
    application = serializers.CharField(required=False, help_text="An SDK's app id.")
    seconds = serializers.IntegerField(min_value=1, max_value=max(KEPT_S.values()), default=windows.DEFAULT_S)


@route("patterns")
@requires(Role.VIEWER)
class PatternsEndpoint(Endpoint):
    in_sandboxes = True
    lookup_field = "id"
    lookup_value_regex = "[0-9a-f]{16}"
    path_parameters = [OpenApiParameter("id", str, "path", description="A pattern's id, or a member's.")]

    @extend_schema(
        summary="List patterns, the costliest first",
        operation_id="patterns_list",
        parameters=[WindowSerializer, *_PAGING],
        responses=RankingSerializer,
    )
    def list(self, request: Request) -> Response:
        ranking = Ranking(**self.validated(WindowSerializer, request.query_params))
        response = self.paged(ranking.patterns, lambda page: [ranking.describe(seen) for seen in page])
        response.data.update(ranking.summary())
        return response

    @extend_schema(
        summary="Get a pattern, with its figures over time",
        parameters=[WindowSerializer],
        responses=FullPatternSerializer,
    )
    def retrieve(self, request: Request, **path: str) -> Response:
        return Response(pattern_in_full(path["id"], **self.validated(WindowSerializer, request.query_params)))
