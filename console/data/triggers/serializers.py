from typing import Any

from rest_framework import serializers

from console.common import webhook
from console.common.rest.edits import Edit
from console.common.rest.serializers import Shape, StrictShape, WholeNumber, Word, rows
from console.data.triggers import filters
from console.data.triggers.models import NAME_PATTERN, URL_LENGTH
from storeengine.items.types import Document

STATES = ("current", "behind", "blocked", "troubled", "unattended", "paused")


def _number(low: int, high: int, help_text: str, **options: Any) -> WholeNumber:
    return WholeNumber(min_value=low, max_value=high, required=False, help_text=help_text, **options)


class TriggerSettingsSerializer(StrictShape):
    enabled = serializers.BooleanField(required=False)
    url = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=URL_LENGTH,
        help_text="Only its host is shown again. Without one, `ringside trigger` runs the handler.",
    )
    batch_size = _number(1, 10_000, "By default 100 for a stream, and 10 for a queue.")
    window_s = _number(0, 300, "How long to wait for a batch to fill.")
    concurrency = _number(1, 32, "How many batches may be with the handler at once.")
    timeout_s = _number(1, 900, "How long the handler may take.")
    filters = rows(
        "Lambda's patterns, of which one must match.", required=False, max_length=filters.MAX_FILTERS
    )
    partial_failures = serializers.BooleanField(
        required=False, help_text="Whether to heed `batchItemFailures`."
    )
    max_retries = _number(0, 10_000, "For a stream. Null is no limit.", allow_null=True)
    max_age_s = _number(1, 604_800, "For a stream. Older records are given up.", allow_null=True)
    bisect = serializers.BooleanField(required=False, help_text="For a stream. Halve a batch that fails.")
    failure_queue = serializers.CharField(
        required=False, allow_null=True, max_length=80, help_text="For a stream. It is told what is given up."
    )

    def validate_url(self, url: str) -> str:
        try:
            if url:
                webhook.parse(url)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error
        return url

    def validate_filters(self, patterns: list[Document]) -> list[Document]:
        try:
            filters.matcher(patterns)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error
        return patterns


class NewTriggerSerializer(TriggerSettingsSerializer):
    name = serializers.RegexField(
        f"^{NAME_PATTERN}$",
        error_messages={"invalid": "Use 1 to 80 letters, digits, hyphens or underscores."},
    )
    table = serializers.CharField(required=False, max_length=255, help_text="Its stream is delivered.")
    queue = serializers.CharField(required=False, max_length=80)
    start = Word("latest", "oldest", help_text="Where in the stream to start. The default is `latest`.")

    def validate(self, given: Document) -> Document:
        if ("table" in given) == ("queue" in given):
            raise serializers.ValidationError({"table": "Give either a table or a queue."})
        if "queue" in given and "start" in given:
            raise serializers.ValidationError({"start": "This is only for a stream."})
        return given


class TriggerChangeSerializer(TriggerSettingsSerializer, Edit):
    pass


class BlockingBatchSerializer(Shape):
    id = serializers.CharField()
    size = serializers.IntegerField()
    attempts = serializers.IntegerField()
    error = serializers.CharField()
    since = serializers.FloatField()
    records = rows("The first few.")


class TriggerSerializer(TriggerSettingsSerializer):
    name = serializers.CharField()
    table = serializers.CharField(allow_null=True)
    queue = serializers.CharField(allow_null=True)
    url_version = serializers.CharField(help_text="It changes with the URL. In `seen`, give it as `url`.")
    state = serializers.ChoiceField(STATES)
    problem = serializers.CharField(help_text="What keeps it from reading or settling its records.")
    lag_s = serializers.FloatField(allow_null=True, help_text="The age of the oldest record that waits.")
    delivered = serializers.IntegerField()
    filtered = serializers.IntegerField()
    discarded = serializers.IntegerField(help_text="Records that were given up or skipped.")
    failed_calls = serializers.IntegerField()
    last_error = serializers.CharField()
    last_error_at = serializers.FloatField(allow_null=True)
    blocking = BlockingBatchSerializer(many=True)


class BatchOrderSerializer(StrictShape):
    batch = serializers.CharField(max_length=100, help_text="The `id` of one of the trigger's `blocking`.")


class InvocationSerializer(Shape):
    id = serializers.IntegerField()
    timeout_s = serializers.IntegerField()
    event = serializers.CharField(help_text="As JSON.")


class InvocationResultSerializer(StrictShape):
    id = WholeNumber(min_value=1, max_value=10**18)
    reply = serializers.CharField(
        default="", allow_blank=True, help_text="What the handler returned, as JSON."
    )
    error = serializers.CharField(default="", allow_blank=True, help_text="Why it failed, if it did.")
    has_run = serializers.BooleanField(default=True, help_text="If false, the error uses up no retry.")
