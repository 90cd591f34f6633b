"""The requests of the REST routes about cost."""

from dataclasses import fields
from typing import Any, get_args

import msgspec
from rest_framework import serializers

from console.common.rest.edits import Edit
from console.common.rest.serializers import Encoding, Shape, StrictShape, Word
from console.designer.costs.auto_scaling import TIME_SCALES
from console.designer.pricing.calculator import CONSISTENCIES
from console.designer.pricing.curve_times import DATE_ORDERS
from console.designer.pricing.curve_units import PER_ROW, SECONDS
from console.designer.pricing.curves import MAX_RATE
from storeengine.capacity.assumptions import Assumptions, TableClass
from storeengine.capacity.elasticity import MAX_MINUTES, SHAPES
from storeengine.capacity.limits import TABLE_QUOTA_UNITS, Direction
from storeengine.items.sizes import MAX_ITEM_BYTES
from storeengine.items.types import Document
from storeengine.operations.tables.scaling import MAX_BOUND_UNITS, MAX_TARGET_PERCENT, MIN_TARGET_PERCENT

DIRECTIONS = [direction.value for direction in Direction]


class _Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        # The text "nan" would pass every bound.
        if number != number:
            self.fail("invalid")
        return number


def _rate(least: float = 0, **options: Any) -> _Number:
    return _Number(min_value=least, max_value=MAX_RATE, **options)


def _units(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=TABLE_QUOTA_UNITS, **options)


def _size(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        min_value=1, max_value=MAX_ITEM_BYTES, required=False, help_text=help_text
    )


class PricedSerializer(StrictShape):
    prices = serializers.DictField(default=dict, help_text="USD by name, in place of the console's prices.")


class DesignEstimateSerializer(PricedSerializer):
    design = serializers.DictField(help_text="In Ringside's own JSON.")


class CalculationSerializer(PricedSerializer):
    item = serializers.CharField(required=False, help_text="An item as text, in plain or DynamoDB's JSON.")
    item_bytes = _size("In place of `item`.")
    item_count = serializers.IntegerField(min_value=0, max_value=10**13, default=0)
    reads_per_s = _rate(default=0)
    items_per_read = serializers.IntegerField(
        min_value=1, max_value=10**9, default=1, help_text="More than one is a Query, or a transaction."
    )
    consistency = serializers.ChoiceField(CONSISTENCIES, default="eventual")
    writes_per_s = _rate(default=0)
    transactional_writes = serializers.BooleanField(default=False)
    expiries_per_s = _rate(default=0, help_text="Deletes by time to live. Only further Regions pay for them.")
    global_indexes = serializers.IntegerField(min_value=0, max_value=20, default=0)
    entry_bytes = _size("What each index holds of an item. By default, all of it.")
    assumptions = serializers.DictField(default=dict, help_text="As in a design.")

    def validate_assumptions(self, raw: Document) -> Assumptions:
        if unknown := sorted(raw.keys() - {field.name for field in fields(Assumptions)}):
            raise serializers.ValidationError(f"There is no member {unknown[0]!r:.60}.")
        try:
            return msgspec.convert(raw, Assumptions)
        except msgspec.ValidationError as error:
            raise serializers.ValidationError(str(error)) from None

    def validate(self, attrs: Document) -> Document:
        if ("item" in attrs) == ("item_bytes" in attrs):
            raise serializers.ValidationError("Give either an item or its size.")
        if attrs["consistency"] == "transactional" and attrs["items_per_read"] > 100:
            raise serializers.ValidationError("A transaction reads at most 100 items.")
        return attrs


class RulesSerializer(StrictShape):
    min_units = _units(default=1)
    max_units = _units(default=TABLE_QUOTA_UNITS)
    target_percent = serializers.IntegerField(min_value=20, max_value=90, default=70)


class SimulationSerializer(PricedSerializer, RulesSerializer):
    shape = serializers.ChoiceField(list(SHAPES), required=False)
    base_per_s = _rate(0.001, default=100, help_text="The shape's lowest rate of requests.")
    peak_per_s = _rate(0.001, required=False, help_text="By default, ten times the base.")
    rates = serializers.ListField(
        child=_rate(),
        min_length=1,
        max_length=MAX_MINUTES,
        required=False,
        help_text="In place of a shape: requests a second, for each minute.",
    )
    direction = serializers.ChoiceField(DIRECTIONS, default="write")
    units_per_request = _Number(min_value=0.5, max_value=100_000, default=1)
    table_class = serializers.ChoiceField(get_args(TableClass), default="STANDARD")
    fixed_units = _units(required=False, help_text="By default, enough for the peak.")

    def validate(self, attrs: Document) -> Document:
        if ("shape" in attrs) == ("rates" in attrs):
            raise serializers.ValidationError("Give either a shape or rates.")
        if attrs.setdefault("peak_per_s", attrs["base_per_s"] * 10) < attrs["base_per_s"]:
            raise serializers.ValidationError("The peak cannot be below the base.")
        return attrs


class CurveFileSerializer(Shape):
    file = serializers.FileField(help_text="CSV: a time and requests a second in each row.")
    encoding = Encoding()
    decimal = Word(".", ",", help_text="The decimal mark.")
    time_unit = Word(*SECONDS, help_text="What times that are plain numbers count, or else each row lasts.")
    rate_unit = Word(*SECONDS, PER_ROW, help_text="In what time the requests of a row come.")
    date_order = Word(*DATE_ORDERS, help_text="For dates such as 01/02/2026.")


class OverridesSerializer(StrictShape):
    overrides = serializers.DictField(help_text="USD by name. Every other price is the listed one.")


class PricesChangeSerializer(OverridesSerializer, Edit):
    pass


class PolicySerializer(RulesSerializer):
    index = serializers.CharField(allow_null=True, default=None, help_text="Null for the table itself.")
    direction = serializers.ChoiceField(DIRECTIONS)
    max_units = serializers.IntegerField(min_value=1, max_value=MAX_BOUND_UNITS, default=TABLE_QUOTA_UNITS)
    target_percent = _Number(
        min_value=MIN_TARGET_PERCENT,
        max_value=MAX_TARGET_PERCENT,
        default=70,
        allow_null=True,
        help_text="With null, the capacity is only kept within its bounds.",
    )  # type: ignore[assignment]

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError({"non_field_errors": ["A policy must be an object."]})
        return super().to_internal_value(data)


class ScalingSerializer(StrictShape):
    time_scale = serializers.ChoiceField(TIME_SCALES, default=1, help_text="60 makes a minute last a second.")
    policies = serializers.ListField(child=PolicySerializer(), max_length=100, help_text="None turns it off.")


class ScalingChangeSerializer(ScalingSerializer, Edit):
    pass
