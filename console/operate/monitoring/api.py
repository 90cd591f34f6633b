from collections.abc import Sequence

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector
from rest_framework.request import Request

from console.common.rest.base import Endpoint
from console.common.roles import Role, requires


@requires(Role.VIEWER)
@extend_schema(exclude=True)
class PrometheusEndpoint(Endpoint):
    """Outside the REST API, at the path where Prometheus looks, but with the same tokens."""

    collectors: Sequence[Collector] = ()

    def retrieve(self, request: Request) -> HttpResponse:
        return HttpResponse(
            b"".join(map(generate_latest, self.collectors)), content_type=CONTENT_TYPE_PLAIN_0_0_4
        )
