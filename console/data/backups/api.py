from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster import runtime
from console.cluster.catalog.backups import entries
from console.cluster.catalog.backups.models import BackupEntry
from console.common.rest.base import route
from console.common.rest.forwarding import ForwardingEndpoint, example
from console.common.roles import Role, audited, requires
from console.data.backups import serializers as shapes
from console.data.backups.presentation import arn_of, present
from console.data.tables import directory
from console.data.tables.api.table_shapes import TableSerializer
from storeengine.errors import BackupNotFoundError, ValidationError
from storeengine.operations.backups.overrides import OVERRIDES
from storeengine.operations.requests.backup_names import LABEL_PATTERN, parse_arn


@route("backups")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("backup", BackupEntry, "label")
class BackupsEndpoint(ForwardingEndpoint):
    in_sandboxes = True
    serializer_class = shapes.BackupSerializer
    path_parameters = [OpenApiParameter("id", str, "path", description="The end of the backup's ARN.")]
    lookup_value_regex = LABEL_PATTERN

    @extend_schema(summary="List backups", parameters=[shapes.FilterSerializer])
    def list(self, request: Request) -> Response:
        """Newest first."""
        backups = entries.listed().reverse()
        if table := self.validated(shapes.FilterSerializer, request.query_params).get("table"):
            backups = backups.filter(table_name=table)
        return self.paged(backups, present)

    @extend_schema(
        summary="Back up a table",
        request=shapes.NewBackupSerializer,
        examples=example({"table": "notes", "name": "before-migration"}),
    )
    def create(self, request: Request) -> Response:
        """A backup that takes more than two seconds is still CREATING in the answer."""
        wanted = self.validated(shapes.NewBackupSerializer, self.body)
        reply = runtime.call("CreateBackup", {"TableName": wanted["table"], "BackupName": wanted["name"]})
        _, label = parse_arn(reply["BackupDetails"]["BackupArn"])
        return Response(present([_find(label)])[0], status=201)

    @extend_schema(summary="Describe a backup")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(present([_find(pk)])[0])

    @extend_schema(summary="Delete a backup")
    def destroy(self, request: Request, pk: str) -> Response:
        """This also cancels one that is being taken."""
        runtime.call("DeleteBackup", {"BackupArn": arn_of(_find(pk))})
        return Response(status=204)

    @extend_schema(
        summary="Restore a backup as a new table",
        request=shapes.RestoreSerializer,
        responses={201: TableSerializer},
        examples=example({"table": "notes-restored"}),
    )
    @action(["post"], detail=True)
    def restore(self, request: Request, pk: str) -> Response:
        """The table is CREATING until it holds every item."""
        overrides, own = self.split_body(shapes.RestoreSerializer)
        if overrides.keys() - OVERRIDES.keys():
            raise ValidationError(f"Besides table, a restore takes only {', '.join(OVERRIDES)}.")
        names = {"BackupArn": arn_of(_find(pk)), "TargetTableName": own["table"]}
        runtime.call("RestoreTableFromBackup", overrides | names)
        return Response(directory.describe(own["table"]), status=201)


def _find(label: str) -> BackupEntry:
    if (entry := entries.listed().filter(label=label).first()) is None:
        raise BackupNotFoundError(f"There is no backup {label}.")
    return entry
