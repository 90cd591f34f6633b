from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from console.common.rest.serializers import Shape


def _numbers(meaning: str, *, allow_null: bool = False) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(allow_null=allow_null), help_text=meaning)


class PartSerializer(Shape):
    action = serializers.CharField(help_text="get, query, scan, put, update, delete, check or call.")
    table = serializers.CharField(allow_blank=True)
    index = serializers.CharField(allow_blank=True)
    queue = serializers.CharField(allow_blank=True)
    key = serializers.CharField(allow_blank=True, help_text="Such as `PK = ORDER#{}`.")
    filter = serializers.CharField(allow_blank=True)
    condition = serializers.CharField(allow_blank=True)
    update = serializers.CharField(allow_blank=True)  # type: ignore[assignment]
    projection = serializers.ListField(child=serializers.CharField())
    consistent = serializers.BooleanField()
    descending = serializers.BooleanField()
    has_limit = serializers.BooleanField()
    only_counts = serializers.BooleanField()
    is_other = serializers.BooleanField(help_text="It stands for all patterns past its table's limit.")
    count = serializers.IntegerField(required=False, help_text="How many there were in all calls.")


class LaneUnitsSerializer(Shape):
    table = serializers.CharField()
    index = serializers.CharField(allow_null=True)
    direction = serializers.CharField(help_text="read or write.")
    units = serializers.FloatField()


class PatternCountsSerializer(Shape):
    calls = serializers.IntegerField(help_text="Every attempt and every page is one.")
    read_units = serializers.FloatField(help_text="What the replies reported, indexes included.")
    write_units = serializers.FloatField()
    failed_read_units = serializers.FloatField(help_text="Billed, but reported by no reply.")
    failed_write_units = serializers.FloatField()
    units = LaneUnitsSerializer(many=True)
    scanned = serializers.IntegerField()
    returned = serializers.IntegerField()
    p50_ms = serializers.FloatField(allow_null=True)
    p99_ms = serializers.FloatField(allow_null=True)
    errors = serializers.DictField(child=serializers.IntegerField(), help_text="By code.")  # type: ignore[assignment]
    throttles = serializers.IntegerField()
    retries = serializers.IntegerField()


class PatternSerializer(PatternCountsSerializer):
    id = serializers.CharField()
    operation = serializers.CharField()
    table = serializers.CharField(allow_null=True)
    index = serializers.CharField(allow_null=True)
    queue = serializers.CharField(allow_null=True)
    tables = serializers.ListField(child=serializers.CharField())
    parts = PartSerializer(many=True)
    applications = serializers.ListField(child=serializers.CharField())


class TrafficTotalsSerializer(PatternCountsSerializer):
    usd = serializers.FloatField(allow_null=True, help_text="Of these calls, on demand. Null for SQS.")
    usd_a_month = serializers.FloatField(allow_null=True, help_text="If `measured_s` repeated for 30 days.")


class RankedPatternSerializer(PatternSerializer, TrafficTotalsSerializer):
    share = serializers.FloatField(allow_null=True, help_text="Of the total price, from 0 to 1.")
    is_burst = serializers.BooleanField(help_text="All its calls came within a tenth of `measured_s`.")
    trend = _numbers("Calls a second, in steps of `step_s` that end now.")


class TrafficWindowSerializer(Shape):
    seconds = serializers.IntegerField()
    first_at = serializers.IntegerField(allow_null=True, help_text="The first request, in Unix time.")
    last_at = serializers.IntegerField(allow_null=True)
    measured_s = serializers.IntegerField(help_text="From the first request to the last.")
    step_s = serializers.IntegerField()


@extend_schema_serializer(many=False)
class RankingSerializer(Shape):
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
    results = RankedPatternSerializer(many=True)
    window = TrafficWindowSerializer()
    totals = TrafficTotalsSerializer(help_text="Of all pages.")
    tables = serializers.ListField(child=serializers.CharField(), help_text="What `table` could be.")
    applications = serializers.ListField(child=serializers.CharField(), help_text="And `application`.")


class ApplicationCallsSerializer(Shape):
    application = serializers.CharField(allow_null=True)
    calls = serializers.IntegerField()


class PatternSeriesSerializer(Shape):
    step_s = serializers.IntegerField()
    at = _numbers("The start of each step, in Unix time.")
    calls = _numbers("A second.")
    read_units = _numbers("A second, with those of failed calls.")
    write_units = _numbers("A second, with those of failed calls.")
    errors = _numbers("A second.")  # type: ignore[assignment]
    throttles = _numbers("A second.")
    retries = _numbers("A second.")
    p50_ms = _numbers("Null in a step without calls.", allow_null=True)
    p99_ms = _numbers("Null in a step without calls.", allow_null=True)


class FullPatternSerializer(RankedPatternSerializer):
    members = serializers.ListField(child=serializers.CharField(), help_text="Each of these ids finds it.")
    recorded = serializers.IntegerField(help_text="The calls that left a record.")
    request_bytes = serializers.IntegerField()
    reply_bytes = serializers.IntegerField()
    calls_by_application = ApplicationCallsSerializer(many=True)
    window = TrafficWindowSerializer()
    series = PatternSeriesSerializer()
