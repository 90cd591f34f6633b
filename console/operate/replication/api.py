"""The REST endpoints for flows, for what nodes hold of a key, and for traced requests."""

from functools import partial

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import KEY, example
from console.common.roles import Role, audited, requires
from console.data.regions.loss_shapes import GlobalTableFilterSerializer
from console.data.tables import directory
from console.data.tables.api.tables import TablesEndpoint
from console.operate.replication import keys, region_flows, serializers, watching
from console.operate.replication.traces import trace_request
from storeengine.items.types import Document


@route("flows/", get="retrieve")
@requires(Role.VIEWER)
class FlowsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = serializers.FlowsSerializer

    @extend_schema(
        summary="Count the writes carried from each zone to each node",
        tags=["cluster"],
        parameters=[serializers.FlowFilterSerializer],
    )
    def retrieve(self, request: Request) -> Response:
        """Asks every process, so the counts are those of this moment."""
        table = self.validated(serializers.FlowFilterSerializer, request.query_params).get("table")
        if table is not None:
            directory.identify(table)
        return Response(watching.survey(table))


@route("flows/regions/", get="retrieve")
@requires(Role.VIEWER)
class RegionFlowsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = serializers.RegionFlowsSerializer

    @extend_schema(
        summary="See the lag and the backlog between Regions, and the writes that would be stranded",
        tags=["cluster"],
        parameters=[GlobalTableFilterSerializer],
    )
    def retrieve(self, request: Request) -> Response:
        """A figure is null while a range that it rests on does not answer."""
        table = self.validated(GlobalTableFilterSerializer, request.query_params)["table"]
        return Response(region_flows.survey(table))


@route("tables/<table:name>/inspect/", post="inspect")
@requires(Role.VIEWER, change=Role.VIEWER)
class InspectionEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        operation_id="items_inspect",
        summary="See what each node holds for a key",
        tags=["items"],
        request=serializers.InspectionRequestSerializer,
        responses=serializers.InspectionSerializer,
        examples=example({"Key": KEY}),
    )
    def inspect(self, request: Request, name: str) -> Response:
        """Each node is asked from its own zone, so a split hides nothing. Nothing is repaired or metered."""
        self.validated(serializers.InspectionRequestSerializer, self.body)
        return Response(keys.inspect(name, self.body["Key"]))


@route("tables/<table:name>/trace/", post="trace")
@requires(Role.VIEWER, change=Role.VIEWER)
@audited("item", trace="trace_write")
class TraceEndpoint(TablesEndpoint):
    """Runs the item calls themselves, so that a traced request is in no way special."""

    @property
    def body(self) -> Document:
        return {member: content for member, content in super().body.items() if member != "operation"}

    @extend_schema(
        operation_id="items_trace",
        summary="Read or write an item, and see every call to a node",
        tags=["items"],
        request=serializers.TraceRequestSerializer,
        responses=serializers.TraceSerializer,
        examples=example({"operation": "get", "Key": KEY}),
    )
    def trace(self, request: Request, name: str) -> Response:
        """Waits for stragglers. If the request fails at the nodes, the status is 200 and `error` says why."""
        chosen = {"operation": super().body.get("operation")}
        operation = self.validated(serializers.TraceRequestSerializer, chosen)["operation"]
        if operation != "get":
            self.demand(Role.OPERATOR, "item.trace_delete" if operation == "delete" else None)
        serve = partial(getattr(self, f"{operation}_item"), request, name)
        return Response(trace_request(lambda: serve().data))
