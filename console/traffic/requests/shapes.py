"""What the routes of requests take and give."""

from typing import Any

from rest_framework import serializers

from console.common.rest.pagination import Pages
from console.common.rest.serializers import Shape, rows, texts
from storeengine.capacity.limits import Cause, Direction

_MAX_KEYS = 8


class _KeyText(serializers.CharField):
    """A key may hold any character, U+0000 included."""

    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, **options)
        self.validators = []


class RequestSearchSerializer(Shape):
    search = _KeyText(
        required=False, help_text="A request's id, an SDK call's id, or a key attribute's value."
    )
    key = serializers.ListField(
        child=_KeyText(),
        required=False,
        max_length=_MAX_KEYS,
        help_text="A key attribute's value. Give it twice for a partition key and a sort key.",
    )
    table = serializers.CharField(required=False, help_text="A table or a queue.")
    application = serializers.CharField(required=False)
    operation = serializers.CharField(required=False)
    error = serializers.CharField(
        required=False, help_text="The code of its error or of a part's, or `*` for any."
    )
    pattern = serializers.CharField(required=False, help_text="A pattern's id.")
    invocation = serializers.CharField(required=False, help_text="An SDK call's id, for all its attempts.")
    before = serializers.IntegerField(
        required=False, min_value=1, help_text="A place in the log, from `next`."
    )
    page_size = serializers.IntegerField(min_value=1, max_value=Pages.max_page_size, default=Pages.page_size)


class RequestLimitSerializer(Shape):
    cause = serializers.CharField(help_text=f"One of `{'`, `'.join(Cause)}`.")
    direction = serializers.CharField(help_text=f"`{'` or `'.join(Direction)}`.")
    table = serializers.CharField()
    index = serializers.CharField(allow_null=True)
    units = serializers.FloatField(allow_null=True, help_text="A second.")
    hot_key = serializers.DictField(allow_null=True)


class RequestCauseSerializer(Shape):
    error = serializers.CharField(allow_null=True)
    message = serializers.CharField(help_text="With `{}` for each value that it quoted.")
    reason = serializers.CharField(help_text="Words that can follow “because”.")
    condition = serializers.CharField(allow_null=True, help_text="The one that did not hold.")
    limits = RequestLimitSerializer(
        many=True, help_text="Those that throttled it. A fault's throttle has none."
    )


class UndonePartsSerializer(RequestCauseSerializer):
    parts = rows(
        "Each part's `place` in the request, and its `key`'s place in `keys` or null. Both count from 0."
    )


class RequestFaultSerializer(Shape):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    description = serializers.CharField()


class RequestReplicaSerializer(Shape):
    node = serializers.CharField()
    role = serializers.CharField(
        help_text="`leader` or `follower`; on a leaderless table, `home` or `stand-in`."
    )
    entries_behind = serializers.IntegerField(
        allow_null=True, help_text="Committed log entries that the read is known to lack. Null if leaderless."
    )


class RequestRecordSerializer(Shape):
    id = serializers.CharField(help_text="The reply's x-amzn-RequestId.")
    at = serializers.DateTimeField(help_text="When it was answered.")
    why = serializers.CharField(
        help_text="In a sentence, why it failed, was throttled or read something old."
    )
    sandbox = serializers.IntegerField(help_text="0 is the default sandbox.")
    region = serializers.CharField(help_text="The one that served it.")
    operation = serializers.CharField()
    table = serializers.CharField(allow_null=True)
    tables = texts("All that it used.")
    index = serializers.CharField(allow_null=True)
    queue = serializers.CharField(allow_null=True)
    pattern = serializers.CharField()
    parts = rows("Its pattern's, with their expressions.")
    keys = rows("Each has `table` and `Key`. A batch of long keys keeps only the first.")
    key_count = serializers.IntegerField()
    application = serializers.CharField(allow_null=True)
    access_key = serializers.CharField(allow_null=True)
    invocation = serializers.CharField(
        allow_null=True, help_text="The SDK's id for all attempts of one call."
    )
    attempt = serializers.IntegerField()
    scanned = serializers.IntegerField()
    returned = serializers.IntegerField()
    request_bytes = serializers.IntegerField()
    reply_bytes = serializers.IntegerField()
    read_units = serializers.FloatField()
    write_units = serializers.FloatField()
    failed_read_units = serializers.FloatField(help_text="Billed, though it failed.")
    failed_write_units = serializers.FloatField(help_text="Billed, though it failed.")
    units = rows("By `table`, `index` and `direction`.")
    latency_ms = serializers.FloatField()
    status = serializers.IntegerField()
    error = serializers.CharField(allow_null=True, help_text="The error's code.")
    cause = RequestCauseSerializer(allow_null=True)
    undone = UndonePartsSerializer(many=True, help_text="Why parts of a batch or a transaction failed.")
    faults = RequestFaultSerializer(many=True, help_text="The faults on requests that hit it.")
    faults_in_force = RequestFaultSerializer(
        many=True, help_text="Others of that time, which may explain it."
    )
    replicas = RequestReplicaSerializer(many=True, help_text="Those that served a read.")
    stale_ms = serializers.FloatField(
        allow_null=True, help_text="How far back its sandbox's stale reads took it."
    )
    unfed_ms = serializers.FloatField(
        allow_null=True, help_text="The age of a write not seen to reach its index."
    )


class RequestDetailSerializer(RequestRecordSerializer):
    links = rows(
        "Pages of the console, each with `kind`, `label` and `url`. A key that names an item has a `url` too."
    )
    attempts = RequestRecordSerializer(
        many=True, help_text="The recorded attempts of its SDK call, in order."
    )


class RequestPageSerializer(Shape):
    next = serializers.URLField(allow_null=True)
    results = RequestRecordSerializer(many=True)


class RequestCoverageSerializer(Shape):
    seconds = serializers.IntegerField(help_text="How far back the three counts go.")
    calls = serializers.IntegerField()
    recorded = serializers.IntegerField()
    left_out = serializers.IntegerField()
    oldest_at = serializers.DateTimeField(allow_null=True, help_text="Of the oldest record that is kept.")
    max_records = serializers.IntegerField(help_text="For all sandboxes together.")
    max_age_s = serializers.IntegerField()
