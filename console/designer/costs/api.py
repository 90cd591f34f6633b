from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.parsers import UploadParser
from console.common.roles import Role, audited, requires
from console.data.capacity.serializers import WindowSerializer
from console.data.tables import directory
from console.designer.costs import auto_scaling, price_list, replies, serializers
from console.designer.costs.measured import measured_cost
from console.designer.designs import storage
from console.designer.model.documents import from_document
from console.designer.pricing import curves
from console.designer.pricing.calculator import Workload, calculate, pasted_size
from console.designer.pricing.estimates import estimate
from console.designer.pricing.simulation import Setup, simulate
from storeengine.capacity.elasticity import SHAPES
from storeengine.capacity.limits import Direction
from storeengine.capacity.prices import Prices
from storeengine.capacity.scaling import Policy
from storeengine.items.types import Document

_DESIGN_ID = OpenApiParameter("design_id", int, "path")


def _prices(body: Document) -> Prices:
    return price_list.current_prices().overridden(body.pop("prices"))


@route("prices/", get="retrieve", put="update")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("price")
class PricesEndpoint(Endpoint):
    serializer_class = replies.PriceListSerializer

    @extend_schema(summary="Get the list prices, and your own")
    def retrieve(self, request: Request) -> Response:
        return Response(price_list.describe(price_list.current_prices()))

    @extend_schema(
        summary="Replace your own prices",
        request=serializers.PricesChangeSerializer,
        examples=example({"overrides": {"storage": 0.28}}),
    )
    def update(self, request: Request) -> Response:
        price_list.replace_overrides(**self.validated(serializers.PricesChangeSerializer, self.body))
        return self.retrieve(request)


@route("costs/calculate/", post="calculate")
@route("costs/estimate/", post="price")
@route("designs/<number:design_id>/estimate/", get="retrieve")
@requires(Role.VIEWER, change=Role.VIEWER)
class EstimatesEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = replies.EstimateSerializer

    @extend_schema(
        summary="Price one kind of item, with no design",
        request=serializers.CalculationSerializer,
        examples=example({"item_bytes": 1500, "item_count": 1000000, "reads_per_s": 200, "writes_per_s": 20}),
    )
    def calculate(self, request: Request) -> Response:
        body = self.validated(serializers.CalculationSerializer, self.body)
        prices, assumptions = _prices(body), body.pop("assumptions")
        if "item" in body:
            body["item_bytes"] = pasted_size(body.pop("item"))
        return Response(calculate(Workload(**body), assumptions, prices))

    @extend_schema(summary="Price a design that is not saved", request=serializers.DesignEstimateSerializer)
    def price(self, request: Request) -> Response:
        body = self.validated(serializers.DesignEstimateSerializer, self.body)
        return Response(estimate(from_document(body["design"]), _prices(body)))

    @extend_schema(summary="Get a saved design's estimate", parameters=[_DESIGN_ID])
    def retrieve(self, request: Request, design_id: str) -> Response:
        return Response(estimate(storage.load(int(design_id)).design, price_list.current_prices()))


@route("costs/elasticity/", post="simulate")
@requires(Role.VIEWER, change=Role.VIEWER)
class ElasticityEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        summary="Simulate fixed, auto-scaled and on-demand capacity under a demand",
        request=serializers.SimulationSerializer,
        responses=replies.OutcomesSerializer,
        examples=example({"shape": "spike", "base_per_s": 100, "peak_per_s": 1000}),
    )
    def simulate(self, request: Request) -> Response:
        body = self.validated(serializers.SimulationSerializer, self.body)
        rates = body.get("rates") or SHAPES[body["shape"]](body["base_per_s"], body["peak_per_s"])
        setup = Setup(
            Direction(body["direction"]),
            body["units_per_request"],
            body["table_class"],
            Policy(body["min_units"], body["max_units"], body["target_percent"]),
            body.get("fixed_units"),
        )
        return Response(simulate(rates, setup, _prices(body)))


class _CurveParser(UploadParser):
    max_file_bytes = curves.MAX_BYTES


@route("costs/curve/", post="read")
@requires(Role.VIEWER, change=Role.VIEWER)
class CurveEndpoint(Endpoint):
    in_sandboxes = True
    parser_classes = [_CurveParser]

    @extend_schema(
        summary="Read a demand from a CSV file",
        request=serializers.CurveFileSerializer,
        responses=replies.CurveSerializer,
    )
    def read(self, request: Request) -> Response:
        options = self.validated(serializers.CurveFileSerializer, request.data)
        data = options.pop("file").read(curves.MAX_BYTES + 1)
        return Response({"rates": curves.read_curve(data, curves.CurveOptions(**options))})


@route("tables/<table:name>/cost/", get="retrieve")
@requires(Role.VIEWER)
class MeasuredCostEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = replies.MeasuredCostSerializer

    @extend_schema(
        summary="Get what a table's recent traffic would cost a month", parameters=[WindowSerializer]
    )
    def retrieve(self, request: Request, name: str) -> Response:
        window_s = self.validated(WindowSerializer, request.query_params)["window_s"]
        return Response(measured_cost(directory.identify(name), window_s, price_list.current_prices()))


@route("tables/<table:name>/scaling/", get="retrieve", put="update")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("table", update="set_scaling")
class ScalingEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = replies.ScalingStateSerializer

    @extend_schema(summary="Get a table's auto scaling, and what it has done")
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(auto_scaling.describe(directory.identify(name)))

    @extend_schema(
        summary="Replace a provisioned table's auto scaling",
        request=serializers.ScalingChangeSerializer,
        examples=example({"time_scale": 60, "policies": [{"direction": "write", "max_units": 500}]}),
    )
    def update(self, request: Request, name: str) -> Response:
        wanted = self.validated(serializers.ScalingChangeSerializer, self.body)
        auto_scaling.set_policies(directory.identify(name), **wanted)
        return self.retrieve(request, name)
