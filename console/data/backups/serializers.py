from rest_framework import serializers

from console.common.rest.serializers import Shape, StrictShape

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
    created_at = serializers.DateTimeField()
    item_count = serializers.IntegerField(help_text="Grows while it is CREATING.")
    size_bytes = serializers.IntegerField()
    ranges_done = serializers.IntegerField()
    ranges = serializers.IntegerField()
    obstacle = serializers.CharField(help_text=_OBSTACLE)
    indexes = serializers.ListField(child=serializers.CharField())
    restores = RunningRestoreSerializer(many=True, help_text="The tables that are being restored from it.")
