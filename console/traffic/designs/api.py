from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.serializers import StrictShape, texts
from console.common.roles import Role, audited, requires
from console.data.tables.directory import NAME_PATTERN
from console.designer.costs.price_list import current_prices
from console.designer.designs import storage
from console.designer.designs.models import SavedDesign
from console.designer.pricing.estimates import monthly_usd
from console.traffic.designs import sources
from console.traffic.log.thinning import KEPT_S
from console.traffic.patterns.windows import DEFAULT_S
from console.traffic.recordings.reading import find
from storeengine.items.types import Document

_MAX_RUNS_A_MONTH = 1e9


class TrafficSourceSerializer(StrictShape):
    table = serializers.RegexField(
        f"^{NAME_PATTERN}$", required=False, help_text="Without it, every table in use."
    )
    application = serializers.CharField(required=False)
    seconds = serializers.IntegerField(
        min_value=1, max_value=max(KEPT_S.values()), required=False, help_text="Without it, the last hour."
    )
    recording = serializers.IntegerField(min_value=1, max_value=10**18, required=False, help_text="Its id.")
    runs_a_month = serializers.FloatField(
        min_value=0.001,
        max_value=_MAX_RUNS_A_MONTH,
        required=False,
        help_text="Of the recording. Without it, its own pace.",
    )

    def validate(self, attrs: Document) -> Document:
        if attrs.keys() & {"recording", "runs_a_month"} and attrs.keys() - {"runs_a_month"} != {"recording"}:
            raise serializers.ValidationError(
                {"detail": "Give a recording, or else a table, application or seconds."}
            )
        return attrs


class DesignOfTrafficSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    monthly_usd = serializers.FloatField()
    warnings = texts("What was guessed or left out. The design's description has them too.")


@route("designs/from-traffic/", post="create")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("design", SavedDesign, create="create")
class DesignOfTrafficEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        summary="Make a design of traffic",
        request=TrafficSourceSerializer,
        responses={201: DesignOfTrafficSerializer},
        examples=example({"table": "shop"}),
    )
    def create(self, request: Request) -> Response:
        """Of recent requests, or of a recording. It reads up to 1,000 items of each table."""
        given = self.validated(TrafficSourceSerializer, self.body)
        if "recording" in given:
            made = sources.of_recording(find(given["recording"]), given.get("runs_a_month"))
        else:
            made = sources.of_recent_traffic(
                given.get("seconds", DEFAULT_S), given.get("table"), given.get("application")
            )
        saved = storage.save(made.design)
        usd = monthly_usd(saved.design, current_prices())
        return Response(
            {"id": saved.id, "name": saved.name, "monthly_usd": usd, "warnings": made.notes}, status=201
        )
