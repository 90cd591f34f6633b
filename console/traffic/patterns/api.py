from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.roles import Role, requires
from console.traffic.log.thinning import KEPT_S
from console.traffic.patterns import windows
from console.traffic.patterns.replies import describe_pattern


class WindowSerializer(serializers.Serializer[Any]):
    table = serializers.CharField(required=False)
    application = serializers.CharField(required=False)
    seconds = serializers.IntegerField(min_value=1, max_value=max(KEPT_S.values()), default=windows.DEFAULT_S)


@route("patterns")
@requires(Role.VIEWER)
class PatternsEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        summary="List patterns, the costliest first",
        parameters=[WindowSerializer],
        responses=OpenApiTypes.OBJECT,
    )
    def list(self, request: Request) -> Response:
        asked = self.validated(WindowSerializer, request.query_params)
        table = asked.get("table")
        window = windows.Window.of(windows.recent_samples(asked["seconds"], asked.get("application")))
        wanted = [seen for seen in window.patterns if table is None or table in seen.pattern.tables]
        wanted.sort(key=lambda seen: (-window.usd_a_month(seen, table), -seen.counts.calls))
        return self.paged(
            wanted,
            lambda page: [
                describe_pattern(seen, table) | {"usd_a_month": window.usd_a_month(seen, table)}
                for seen in page
            ],
        )
