"""The replies of the REST routes about cost, for OpenAPI."""

from rest_framework import serializers

from console.common.rest.serializers import Shape, column, rows, texts
from console.designer.costs.serializers import OverridesSerializer, ScalingSerializer


class BillSerializer(Shape):
    monthly_usd = serializers.FloatField()
    bill = rows("Its lines: `name`, `arithmetic` and `usd`.")
    sources = rows(
        "Each table and global index: units a second, `storage_bytes`, `regions`, `recovered_regions` "
        "and `monthly_usd`."
    )
    options = rows("Each `mode`, with its `monthly_usd` by table class.")
    break_even = serializers.DictField(help_text="The use of provisioned units below which on demand wins.")
    warnings = serializers.ListField(child=serializers.CharField())
    assumptions = serializers.DictField()
    prices = serializers.CharField(help_text="Which prices were used.")


class EstimateSerializer(BillSerializer):
    patterns = rows("Units a call, the `steps` that add up to them, and `monthly_usd` on demand.")
    projections = rows("Each index of a design under the three projections.", required=False)
    unpriced = texts("Patterns that are too unfinished to price.", required=False)
    item_bytes = serializers.IntegerField(required=False, help_text="From the calculator.")


class MeasuredCostSerializer(BillSerializer):
    measured_s = serializers.IntegerField(help_text="The window, or the table's age if that is less.")


class PriceListSerializer(OverridesSerializer):
    region = serializers.CharField()
    as_of = serializers.DateField()
    description = serializers.CharField()
    listed = rows("`name`, `usd`, `title`, `per` and `is_confirmed`.")


class CurveSerializer(Shape):
    rates = column("Requests a second, for each minute.")


class OutcomesSerializer(Shape):
    minutes = serializers.IntegerField()
    step_minutes = serializers.IntegerField(help_text="A series has the highest minute of each step.")
    requests = serializers.IntegerField()
    fixed_units = serializers.IntegerField()
    demand = column("Units a second.")
    outcomes = rows("For each `kind`: its cost, waste, `throttled_requests`, and two series.")
    prices = serializers.CharField()


class ScalingStateSerializer(ScalingSerializer):
    capacities = rows("What is provisioned now. Empty on demand.")
    activities = rows("Its latest changes, newest first.")
