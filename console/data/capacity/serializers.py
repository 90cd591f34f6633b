from typing import Any

from rest_framework import serializers

from console.cluster.metrics.series import MAX_WINDOW_S, MIN_WINDOW_S
from console.common.rest.serializers import Shape, column
from storeengine.capacity.limits import Cause, Direction
from storeengine.items.schema import THROTTLING_MODES


def _index_name() -> Any:
    return serializers.CharField(allow_null=True, help_text="Null for the table itself.")


class WindowSerializer(Shape):
    window_s = serializers.IntegerField(default=300, min_value=MIN_WINDOW_S, max_value=MAX_WINDOW_S)


class UnitsSerializer(Shape):
    consumed = column("Units a second. A table's include those of its local indexes.")
    provisioned = column("Units a second; on demand, the owner's cap if there is one.", allow_null=True)
    throttled = column("Refusals a second. Each part of a batch or transaction counts.")


class SourceSerializer(Shape):
    index = _index_name()
    kind = serializers.CharField(help_text="`table`, `global` or `local`.")
    read = UnitsSerializer()
    write = UnitsSerializer()
    lag_ms = column("The longest that a write waited to reach a global index.", allow_null=True)


class ThrottleSerializer(Shape):
    index = _index_name()
    direction = serializers.ChoiceField([direction.value for direction in Direction])
    cause = serializers.ChoiceField([cause.value for cause in Cause])
    reason = serializers.CharField(help_text="As DynamoDB's error names it.")
    count = serializers.IntegerField()
    last_at = serializers.IntegerField(help_text="In Unix time.")
    explanation = serializers.CharField()
    remedy = serializers.CharField()


class HotKeySerializer(Shape):
    """The figures are totals, and may be too low when there are many keys."""

    index = _index_name()
    key = serializers.DictField(help_text="The partition key's attributes, in DynamoDB's JSON.")
    read_units = serializers.FloatField()
    write_units = serializers.FloatField()
    throttles = serializers.IntegerField()


class TableMetricsSerializer(Shape):
    """Columns have one entry for each of `at`, and add up all processes."""

    billing_mode = serializers.CharField()
    throttling = serializers.ChoiceField(list(THROTTLING_MODES))
    step_s = serializers.IntegerField()
    at = column("Each step's start, in Unix time.")
    sources = SourceSerializer(many=True, help_text="The table, then its indexes.")
    throttles = ThrottleSerializer(many=True, help_text="The latest first.")
    hot_keys_window_s = serializers.IntegerField()
    hot_keys = HotKeySerializer(many=True, help_text="The hottest first.")
