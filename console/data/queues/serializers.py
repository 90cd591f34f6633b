from typing import Any

from rest_framework import serializers

from console.common.rest.edits import Edit
from console.common.rest.serializers import Shape, StrictShape, WholeNumber, texts
from storeengine.queues.definitions import (
    LIMITS,
    MAX_RECEIVES,
    PERMISSIONS,
    SCOPES,
    AllowedSources,
    DeadLetterPolicy,
    Limit,
)
from storeengine.queues.service import PEEK_LIMIT, REDRIVE_LIMIT


def _within(limit: Limit, **options: Any) -> WholeNumber:
    return WholeNumber(min_value=limit.low, max_value=limit.high, required=False, **options)


def _setting(name: str) -> WholeNumber:
    return _within(LIMITS[name], help_text=f"SQS's {LIMITS[name].name}.")


class DeadLetterPolicySerializer(StrictShape):
    queue = serializers.CharField()
    max_receives = _within(MAX_RECEIVES, help_text="A message goes there after this many receives.")

    def validate(self, attrs: dict[str, Any]) -> DeadLetterPolicy:
        return DeadLetterPolicy(**attrs)


class AllowedSourcesSerializer(StrictShape):
    permission = serializers.CharField(help_text=f"One of {', '.join(PERMISSIONS)}.")
    queues = serializers.ListField(child=serializers.CharField(), required=False, help_text="For byQueue.")

    def validate(self, attrs: dict[str, Any]) -> AllowedSources:
        return AllowedSources(attrs["permission"], tuple(attrs.get("queues", ())))


class QueueSettingsSerializer(StrictShape):
    visibility_s = _setting("visibility_s")
    delay_s = _setting("delay_s")
    wait_s = _setting("wait_s")
    retention_s = _setting("retention_s")
    max_message_bytes = _setting("max_message_bytes")
    dead_letters = DeadLetterPolicySerializer(required=False, allow_null=True)
    allowed_sources = AllowedSourcesSerializer(
        required=False, allow_null=True, help_text="Which queues may take it as their dead-letter queue."
    )
    content_deduplication = serializers.BooleanField(
        required=False, help_text="Whether a FIFO queue takes a body's hash for a missing deduplication id."
    )
    deduplication_scope = serializers.CharField(required=False, help_text=f"{' or '.join(SCOPES)}.")


class QueueChangeSerializer(QueueSettingsSerializer, Edit):
    pass


class NewQueueSerializer(QueueSettingsSerializer):
    name = serializers.CharField(help_text="Up to 80 letters, digits, _ and -. A FIFO queue's ends in .fifo.")
    create_dead_letter_queue = serializers.BooleanField(
        default=False, help_text="Create the queue that dead_letters names too, unless it exists."
    )


class QueueFilterSerializer(Shape):
    prefix = serializers.CharField(default="", allow_blank=True, help_text="Only names that start so.")


class QueueCountsSerializer(Shape):
    waiting = serializers.IntegerField()
    in_flight = serializers.IntegerField()
    delayed = serializers.IntegerField()
    unreachable_ranges = serializers.IntegerField(help_text="Their messages are not counted.")


class MoveTaskSerializer(Shape):
    status = serializers.CharField(help_text="RUNNING, COMPLETED, CANCELLING, CANCELLED or FAILED.")
    started_at = serializers.FloatField(help_text="In seconds since 1970.")
    to = serializers.CharField(allow_null=True, help_text="Null if each goes back where it came from.")
    moved = serializers.IntegerField()
    to_move = serializers.IntegerField(help_text="How many were waiting at its start.")
    failure = serializers.CharField()


class QueueSerializer(QueueSettingsSerializer):
    name = serializers.CharField()
    fifo = serializers.BooleanField()
    recorded = serializers.DictField(
        child=serializers.CharField(), help_text="The attributes that are recorded, and not enforced."
    )
    move_task = MoveTaskSerializer(allow_null=True, help_text="The latest that an SQS client started.")
    url = serializers.CharField(help_text="For SQS clients.")
    created_at = serializers.FloatField(help_text="In seconds since 1970.")
    tags = serializers.DictField(child=serializers.CharField())
    counts = QueueCountsSerializer(allow_null=True, help_text="Null while none of its ranges answers.")
    dead = serializers.IntegerField(
        allow_null=True,
        help_text="All messages in its dead-letter queue, which others may share. Null if not known.",
    )
    dead_letter_queue_missing = serializers.BooleanField(help_text="Whether that queue has been deleted.")
    sources = texts("The queues whose dead letters come here.")


class NewMessageSerializer(StrictShape):
    body = serializers.CharField(trim_whitespace=False)
    delay_s = _within(LIMITS["delay_s"], help_text="The queue's, unless given.")
    attributes = serializers.DictField(required=False, help_text="As SQS's MessageAttributes.")
    group = serializers.CharField(required=False, help_text="A FIFO queue needs it.")
    deduplication_id = serializers.CharField(
        required=False, help_text="A FIFO queue needs it, unless it has content_deduplication."
    )


class MessageSerializer(Shape):
    id = serializers.CharField()
    sequence_number = serializers.CharField(allow_null=True, help_text="Only in a FIFO queue.")


class SentMessageSerializer(MessageSerializer):
    repeat = serializers.BooleanField(help_text="If so, it was dropped, and this describes the first.")


class PeekQuerySerializer(Shape):
    limit = serializers.IntegerField(min_value=PEEK_LIMIT.low, max_value=PEEK_LIMIT.high, default=20)


class PeekedMessageSerializer(MessageSerializer):
    state = serializers.CharField(help_text="waiting, in_flight or delayed.")
    body = serializers.CharField()
    attributes = serializers.DictField(help_text="As SQS's MessageAttributes.")
    size_bytes = serializers.IntegerField()
    sent_at = serializers.FloatField(help_text="In seconds since 1970.")
    visible_at = serializers.FloatField(help_text="From when it can be received.")
    receive_count = serializers.IntegerField()
    dead_letter_source = serializers.CharField(allow_null=True, help_text="The queue that gave up on it.")
    group = serializers.CharField(allow_null=True)
    deduplication_id = serializers.CharField(allow_null=True)


class PeekSerializer(Shape):
    messages = PeekedMessageSerializer(many=True)


class MessageGroupSerializer(Shape):
    name = serializers.CharField()
    messages = serializers.IntegerField()
    blocked = serializers.BooleanField(help_text="Whether its first message is in flight or delayed.")
    first = PeekedMessageSerializer(help_text="Cut to the first 200 characters of its body.")


class MessageGroupsSerializer(Shape):
    groups = MessageGroupSerializer(many=True)


class RedriveSerializer(StrictShape):
    to = serializers.CharField(required=False, help_text="Without it, each goes back where it came from.")
    only_from = serializers.CharField(required=False, help_text="Move only this queue's dead letters.")
    limit = _within(REDRIVE_LIMIT, default=1000)


class RedrivenSerializer(Shape):
    moved = serializers.IntegerField(help_text="If it equals the limit, there may be more.")
