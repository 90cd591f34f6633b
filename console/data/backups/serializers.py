from typing import Any

from rest_framework import serializers

from console.cluster.catalog.backups.entries import MAX_RESTORES
from console.common.rest.serializers import Moment, Shape, StrictShape, rows, texts
from storeengine.items.types import Document

_NAME_PATTERN = r"^[A-Za-z0-9_.-]{3,255}$"
_OBSTACLE = "What holds the copy up, or empty. It goes on by itself once that has passed."


def _name(help_text: str, *, required: bool = True) -> serializers.RegexField:
    return serializers.RegexField(
        _NAME_PATTERN,
        required=required,
        help_text=help_text,
        error_messages={"invalid": "Use 3 to 255 letters, digits, _, . and -."},
    )


class FilterSerializer(Shape):
    table = _name("Only the backups of the tables that had this name.", required=False)


class NewBackupSerializer(StrictShape):
    table = _name("The table to back up.")
    name = _name("It need not be unique.")


class RestoreSerializer(StrictShape):
    """Members with a capital, such as BillingModeOverride, are passed on to RestoreTableFromBackup."""

    table = _name("The name of the new table.")


class RunningRestoreSerializer(Shape):
    table = serializers.CharField()
    items_done = serializers.IntegerField()
    obstacle = serializers.CharField(help_text=_OBSTACLE)


class BackupSerializer(Shape):
    id = serializers.CharField(help_text="The end of its ARN.")
    arn = serializers.CharField()
    name = serializers.CharField()
    table = serializers.CharField(help_text="The table may be gone.")
    mode = serializers.CharField(help_text="The table's: leader or leaderless.")
    status = serializers.CharField(help_text="CREATING or AVAILABLE.")
    type = serializers.CharField(help_text="USER, or SYSTEM for what a deleted table has left.")
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(allow_null=True, help_text="Only a SYSTEM backup expires.")
    item_count = serializers.IntegerField(help_text="Grows while it is CREATING.")
    size_bytes = serializers.IntegerField()
    ranges_done = serializers.IntegerField()
    ranges = serializers.IntegerField()
    obstacle = serializers.CharField(help_text=_OBSTACLE)
    indexes = serializers.ListField(child=serializers.CharField())
    restores = RunningRestoreSerializer(many=True, help_text="The tables that are being restored from it.")


class RecoverySerializer(Shape):
    """DynamoDB's PointInTimeRecoveryDescription, and the history's size. Times are Unix seconds."""

    PointInTimeRecoveryStatus = serializers.CharField(help_text="ENABLED or DISABLED.")
    RecoveryPeriodInDays = serializers.IntegerField(required=False)
    EarliestRestorableDateTime = serializers.FloatField(required=False)
    LatestRestorableDateTime = serializers.FloatField(required=False)
    ChangeCount = serializers.IntegerField(required=False)
    HistorySizeBytes = serializers.IntegerField(required=False)


class NewMomentRestoreSerializer(StrictShape):
    """Members with a capital, such as BillingModeOverride, are overrides for every table."""

    tables = texts("Names, or the ARNs of tables in other Regions.", min_length=1, max_length=MAX_RESTORES)
    to = serializers.ListField(
        child=_name("A new name."), help_text="The new tables' names, in the same order."
    )
    at = Moment(required=False, help_text="Without it, the latest moment.")

    def validate(self, attrs: Document) -> Any:
        if not len(attrs["tables"]) == len(attrs["to"]) == len(set(attrs["to"])):
            raise serializers.ValidationError({"to": ["Give each table a new name of its own."]})
        return attrs


class StartedRestoresSerializer(Shape):
    at = serializers.FloatField(help_text="The moment, in Unix seconds.")
    tables = rows("The new tables, as DescribeTable has them.")


class MomentRestoreSerializer(RunningRestoreSerializer):
    source_table = serializers.CharField()
    source_region = serializers.CharField(allow_null=True, help_text="Null unless it is another.")
    at = serializers.FloatField(help_text="The moment, in Unix seconds.")
    ranges_done = serializers.IntegerField()
    ranges = serializers.IntegerField()
