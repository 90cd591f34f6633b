from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from rest_framework.request import Request

from console.common.rest.base import Endpoint
from console.common.roles import Role, requires
from console.operate.monitoring.prometheus import ClusterCollector


@requires(Role.VIEWER)
@extend_schema(exclude=True)
class PrometheusEndpoint(Endpoint):
    """Outside the REST API, at the path where Prometheus looks, but with the same tokens."""

    def retrieve(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(ClusterCollector()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
