from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.roles import Role, requires
from console.data.capacity.serializers import TableMetricsSerializer, WindowSerializer
from console.data.capacity.series import table_metrics
from console.data.tables import directory


@route("tables/<table:name>/metrics/", get="retrieve")
@requires(Role.VIEWER)
class TableMetricsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = TableMetricsSerializer

    @extend_schema(
        summary="Get a table's consumed units, throttles, index lag and hottest keys",
        parameters=[WindowSerializer],
    )
    def retrieve(self, request: Request, name: str) -> Response:
        window = self.validated(WindowSerializer, request.query_params)
        return Response(table_metrics(directory.identify(name), **window))
