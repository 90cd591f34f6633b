"""The REST endpoints for conflicts, and for weighing a leaderless table's settings."""

from collections.abc import Sequence
from functools import partial

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster import runtime
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import KEY, example
from console.common.roles import Role, requires
from console.data.leaderless import counts, inbox, serializers
from console.data.regions.loss_shapes import LostWriteSerializer
from console.data.regions.losses_api import page_of_losses
from console.data.tables import directory
from console.data.tables.api.item_shapes import VersionsSerializer
from console.data.tables.api.table_shapes import ReplicationSerializer
from storeengine.errors import ValidationError
from storeengine.items.schema import Table
from storeengine.operations.requests.parameters import INVALID
from storeengine.operations.tables.replication import risks_of


@extend_schema(tags=["conflicts"])
@route("conflicts")
@requires(Role.VIEWER)
class ConflictsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = serializers.ConflictingKeySerializer

    @extend_schema(summary="List the keys that have siblings", parameters=[serializers.TableFilterSerializer])
    def list(self, request: Request) -> Response:
        """By table, and then in the order of a Scan.

        The reply also has `silent_nodes`. Conflicts that only those nodes hold are missing from the list.
        """
        keys = inbox.Inbox(self._tables())
        return Response({**self.paged(keys, tuple).data, "silent_nodes": keys.silent_nodes})

    @extend_schema(
        summary="List the latest versions that last-write-wins discarded",
        parameters=[serializers.TableFilterSerializer],
        responses=serializers.DiscardSerializer(many=True),
    )
    @action(detail=False)
    def discards(self, request: Request) -> Response:
        """At most 200, the latest first. `conflicts/reads/` has the number of them all."""
        tables = self._tables()
        return self.paged(counts.latest_discards(tables), partial(counts.describe_discards, tables))

    @extend_schema(
        summary="Count reads by the versions they saw, and discarded versions",
        parameters=[serializers.ReadsFilterSerializer],
        responses=serializers.ReadsSerializer,
    )
    @action(detail=False)
    def reads(self, request: Request) -> Response:
        window_s = self.validated(serializers.ReadsFilterSerializer, request.query_params)["window_s"]
        tables = self._tables()
        return Response(counts.reads(tables, window_s) | {"discarded": counts.discarded(tables)})

    def _tables(self) -> Sequence[Table]:
        chosen = self.validated(serializers.TableFilterSerializer, self.request.query_params)
        return inbox.leaderless_tables(chosen["table"])


@route("tables/<table:name>/discarded/", get="list")
@requires(Role.VIEWER)
class DiscardedEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = LostWriteSerializer

    @extend_schema(summary="List a table's writes that lost, the latest first", tags=["conflicts"])
    def list(self, request: Request, name: str) -> Response:
        """The reply also has `total`, which counts those too that are no longer listed.

        A leaderless table's results are as in `conflicts/discards/`.
        """
        tables = [table := directory.identify(name)]
        if not table.definition.replication:
            return page_of_losses(self, tables)
        page = self.paged(counts.latest_discards(tables), partial(counts.describe_discards, tables))
        return Response({**page.data, "total": counts.discarded(tables)})


@route("tables/<table:name>/siblings/", post="read")
@requires(Role.VIEWER, change=Role.VIEWER)
class SiblingsEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        operation_id="items_siblings",
        summary="Show every version of an item that any node holds",
        tags=["conflicts"],
        request=serializers.KeySerializer,
        responses=VersionsSerializer,
        examples=example({"Key": KEY}),
    )
    def read(self, request: Request, name: str) -> Response:
        """Unlike `get/` it asks every node, repairs nothing, and is neither metered nor counted."""
        return Response(inbox.siblings(name, self.body.get("Key")))


@route("leaderless/risks/", post="assess")
@requires(Role.VIEWER, change=Role.VIEWER)
class RisksEndpoint(Endpoint):
    in_sandboxes = True

    @extend_schema(
        operation_id="leaderless_risks",
        summary="Say what a leaderless table's settings would risk",
        tags=["tables"],
        request=ReplicationSerializer,
        responses=serializers.AssessmentSerializer,
        examples=example({"N": 3, "R": 1, "W": 1}),
    )
    def assess(self, request: Request) -> Response:
        """Changes nothing."""
        try:
            return Response({"Refusal": None, "Risks": risks_of(self.body, len(runtime.members()))})
        except ValidationError as error:
            return Response({"Refusal": error.message.removeprefix(INVALID), "Risks": []})
