from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.roles import Role, requires
from console.traffic.insights.gathering import insights_of
from console.traffic.insights.replies import MonthlyInsightSerializer, describe_monthly
from console.traffic.patterns import windows
from console.traffic.patterns.api import WindowSerializer
from storeengine.capacity.bill import MONTH_S


class InsightFiltersSerializer(WindowSerializer):
    pattern = serializers.CharField(required=False, help_text="Only those that concern this pattern.")


@route("insights")
@requires(Role.VIEWER)
class InsightsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = MonthlyInsightSerializer

    @extend_schema(
        summary="List insights: risks first, and then the costliest waste",
        parameters=[InsightFiltersSerializer],
    )
    def list(self, request: Request) -> Response:
        asked = self.validated(InsightFiltersSerializer, request.query_params)
        samples = windows.recent_samples(asked["seconds"], asked.get("application"))
        window = windows.Window.of(samples, asked.get("table"))
        among = windows.recent_samples(asked["seconds"]) if "application" in asked else None
        found = insights_of(samples, window.patterns, among=among)
        if "table" in asked:
            found = [insight for insight in found if insight.table == asked["table"]]
        if "pattern" in asked:
            ids = {seen.id for seen in window.patterns if asked["pattern"] in seen.members}
            found = [insight for insight in found if not ids.isdisjoint(insight.patterns)]
        return self.paged([describe_monthly(insight, MONTH_S / window.seconds) for insight in found])
