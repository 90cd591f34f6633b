"""The REST endpoints for the writes that last-writer-wins threw away."""

from collections.abc import Sequence
from functools import partial

from drf_spectacular.utils import extend_schema
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.catalog.tables import entries
from console.common.rest.base import Endpoint, route
from console.common.roles import Role, audited, requires
from console.data.regions import loss_shapes, losses, restoring
from console.data.regions.models import LostWrite
from storeengine.items.schema import Table


def page_of_losses(endpoint: Endpoint, tables: Sequence[Table]) -> Response:
    lists = losses.lists_of(tables)
    page = endpoint.paged(losses.listed(lists), partial(losses.describe, tables))
    return Response({**page.data, "total": losses.total(lists)})


@extend_schema(tags=["conflicts"])
@route("conflicts/lost/<number:pk>/restore/", post="restore")
@route("conflicts/lost/<number:pk>/", get="retrieve")
@route("conflicts/lost/", get="list")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("lost_write", LostWrite)
class LostWritesEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = loss_shapes.LostWriteSerializer

    @extend_schema(
        summary="List the lost writes of global tables, the latest first",
        parameters=[loss_shapes.GlobalTableFilterSerializer],
    )
    def list(self, request: Request) -> Response:
        """The reply also has `total`, which counts those too that are no longer listed."""
        name = self.validated(loss_shapes.GlobalTableFilterSerializer, request.query_params)["table"]
        tables = [table for table in entries.in_sandbox(deleting=False) if name in ("", table.name)]
        return page_of_losses(self, tables)

    @extend_schema(
        summary="Show a lost write beside its item as it is now",
        responses=loss_shapes.OpenLostWriteSerializer,
    )
    def retrieve(self, request: Request, pk: str) -> Response:
        write, tables = _find(pk)
        current = restoring.current(write, tables)
        return Response(losses.describe(tables, [write])[0] | {"current": current})

    @extend_schema(
        summary="Restore a lost write, or a merged item", request=loss_shapes.RestorationSerializer
    )
    def restore(self, request: Request, pk: str) -> Response:
        """The status is 409, and nothing is written, if the item has changed since the context was read."""
        body = self.validated(loss_shapes.RestorationSerializer, self.body)
        write, tables = _find(pk)
        restoring.restore(write, tables, body["region"], body["context"], self.body.get("Item"))
        return Response(losses.describe(tables, [write])[0])


def _find(pk: str) -> tuple[LostWrite, Sequence[Table]]:
    tables = entries.in_sandbox(deleting=False)
    return get_object_or_404(losses.listed(losses.lists_of(tables)), pk=pk), tables
