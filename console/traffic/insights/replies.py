"""An insight as the REST API shows it."""

from typing import Any, get_args

import msgspec
from rest_framework import serializers

from console.common.rest.serializers import Shape
from console.traffic.insights.rules.insight import RISKS, Insight, Kind
from storeengine.items.types import Document


def _usd(help_text: str) -> Any:
    return serializers.FloatField(allow_null=True, help_text=help_text)


class InsightSerializer(Shape):
    id = serializers.CharField()
    kind = serializers.CharField(help_text=f"One of `{'`, `'.join(get_args(Kind))}`.")
    is_risk = serializers.BooleanField(help_text="It can lose data, give a wrong answer or throttle.")
    title = serializers.CharField()
    table = serializers.CharField()
    index = serializers.CharField(allow_null=True)
    patterns = serializers.ListField(child=serializers.CharField(), help_text="The one to change is first.")
    evidence = serializers.CharField()
    price = serializers.CharField(help_text="What it costs besides dollars, and what those leave out.")
    fix = serializers.CharField()
    usd = _usd("What the requests concerned cost on demand. Null if money is not the point.")
    saving_usd = _usd("The most of that which the fix can save. Null if that is not known.")
    requests = serializers.ListField(child=serializers.CharField(), help_text="Some that show it.")
    key = serializers.DictField(allow_null=True, help_text="The hot partition key, in DynamoDB's JSON.")


class MonthlyInsightSerializer(InsightSerializer):
    usd_a_month = _usd("`usd`, if the traffic went on at this rate.")
    saving_usd_a_month = _usd("`saving_usd`, if the traffic went on at this rate.")


def describe_insight(insight: Insight) -> Document:
    extra = {"id": insight.id, "is_risk": insight.kind in RISKS, "index": insight.index or None}
    return msgspec.structs.asdict(insight) | extra


def describe_monthly(insight: Insight, times_a_month: float) -> Document:
    amounts = {"usd_a_month": insight.usd, "saving_usd_a_month": insight.saving_usd}
    return describe_insight(insight) | {name: usd and usd * times_a_month for name, usd in amounts.items()}
