"""Point-in-time recovery over REST: a table's setting, and restores to a moment."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster import runtime
from console.cluster.catalog.backups import entries
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import ForwardingEndpoint, example
from console.common.roles import Role, audited, requires
from console.data.backups import serializers as shapes
from console.data.backups.presentation import present_restores
from console.data.tables import directory
from console.data.tables.api.dynamodb_shapes import dynamodb
from storeengine.errors import ValidationError
from storeengine.items.types import Document
from storeengine.operations.backups import moments
from storeengine.operations.backups.overrides import OVERRIDES
from storeengine.operations.history.reading import History


@extend_schema(tags=["tables"])
@route("tables/<table:name>/recovery/", get="retrieve", put="update")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("table", update="set_recovery")
class RecoveryEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = shapes.RecoverySerializer

    @extend_schema(summary="Show a table's point-in-time recovery")
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(_recovery(name))

    @extend_schema(
        summary="Turn point-in-time recovery on or off, or change its period",
        request=dynamodb("PointInTimeRecoverySpecification"),
        examples=example({"PointInTimeRecoveryEnabled": True, "RecoveryPeriodInDays": 7}),
    )
    def update(self, request: Request, name: str) -> Response:
        """Turning it off deletes the history."""
        directory.set_recovery(directory.identify(name).name, self.body)
        return Response(_recovery(name))


@extend_schema(tags=["backups"])
@route("restores/", get="list", post="create")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("table", create="restore")
class RestoresEndpoint(ForwardingEndpoint):
    in_sandboxes = True
    serializer_class = shapes.MomentRestoreSerializer

    @extend_schema(summary="List the restores to a moment that are under way")
    def list(self, request: Request) -> Response:
        return self.paged([one for one in entries.restoring() if one[1].history_id], present_restores)

    @extend_schema(
        summary="Restore tables to one moment",
        request=shapes.NewMomentRestoreSerializer,
        responses={201: shapes.StartedRestoresSerializer},
        examples=example({"tables": ["notes"], "to": ["notes-restored"]}),
    )
    def create(self, request: Request) -> Response:
        """All are started, or none. Each new table is CREATING until it holds every item."""
        overrides, own = self.split_body(shapes.NewMomentRestoreSerializer)
        if overrides.keys() - OVERRIDES.keys():
            raise ValidationError(f"Besides tables, to and at, a restore takes only {', '.join(OVERRIDES)}.")
        # That member takes a plain name too.
        requests = [
            overrides | {"SourceTableArn": source, "TargetTableName": target}
            for source, target in zip(own["tables"], own["to"], strict=True)
        ]
        for one in requests:
            moments.RESTORE.validate(one)
        begun = runtime.run(
            lambda cluster: cluster.operations.serve(
                lambda context: moments.restore_to_moment(context, requests, own.get("at"))
            )
        )
        at = begun[0]["RestoreSummary"]["RestoreDateTime"]
        return Response({"at": at, "tables": directory.describe_each(own["to"])}, status=201)


def _recovery(name: str) -> Document:
    table, description = directory.identify(name), directory.recovery(name)
    if table.definition.recovery is None:
        return description
    count, size_bytes = runtime.run(lambda cluster: History(cluster.stores.intents, table).totals())
    return description | {"ChangeCount": count, "HistorySizeBytes": size_bytes}
