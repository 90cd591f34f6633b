"""The cluster's REST endpoints, apart from those of the ring in `ring_api` and of `faults.api`."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.health import surveys
from console.cluster.metrics.series import series
from console.cluster.models import Event
from console.cluster.web import serializers
from console.common.rest.base import Endpoint, route
from console.common.roles import Role, requires


@route("cluster/", get="retrieve")
@requires(Role.VIEWER)
class ClusterEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = serializers.ClusterSerializer

    @extend_schema(summary="Ask the nodes how the cluster is")
    def retrieve(self, request: Request) -> Response:
        return Response(surveys.survey())


@route("events")
@requires(Role.VIEWER)
class EventsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = serializers.EventSerializer
    queryset = Event.objects.all()

    @extend_schema(summary="List events, newest first", parameters=[serializers.EventFilterSerializer])
    def list(self, request: Request) -> Response:
        wanted = self.validated(serializers.EventFilterSerializer, request.query_params)
        events = Event.visible()
        if "kind" in wanted:
            events = events.filter(kind=wanted["kind"])
        if "node" in wanted:
            events = events.filter(nodes__contains=[wanted["node"]])
        if "range" in wanted:
            events = events.filter(ranges__contains=[wanted["range"]])
        return self.paged(events)


@route("metrics/", get="retrieve")
@requires(Role.VIEWER)
class MetricsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = serializers.MetricsSerializer

    @extend_schema(summary="Get request rates and latency", parameters=[serializers.MetricsWindowSerializer])
    def retrieve(self, request: Request) -> Response:
        return Response(series(**self.validated(serializers.MetricsWindowSerializer, request.query_params)))
