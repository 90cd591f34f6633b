from datetime import UTC
from functools import cache
from zoneinfo import available_timezones

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from console.common import webhook
from console.common.rest.edits import Edit
from console.common.rest.serializers import Shape, StrictShape
from console.lab.drills import library
from console.lab.drills.models import NAME_LENGTH
from console.lab.schedules.cron import next_after
from console.lab.schedules.models import URL_LENGTH, Firing, Schedule
from storeengine.errors import ResourceNotFoundError
from storeengine.items.types import Document


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones())


class TimingSerializer(StrictShape):
    cron = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="Such as `0 3 * * mon-fri`."
    )
    time_zone = serializers.CharField(required=False, help_text="Of `cron`, such as Europe/Oslo. Else UTC.")
    every_s = serializers.IntegerField(
        required=False, allow_null=True, min_value=60, max_value=366 * 86400, help_text="In place of `cron`."
    )

    def validate_cron(self, expression: str) -> str:
        try:
            if expression:
                next_after(expression, timezone.now(), UTC)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error
        return expression

    def validate_time_zone(self, name: str) -> str:
        if name not in time_zones():
            raise serializers.ValidationError("There is no such time zone. Names look like Europe/Oslo.")
        return name

    def validate(self, given: Document) -> Document:
        if self.partial and not given.keys() & {"cron", "every_s"}:
            return given
        if bool(given.get("cron")) == bool(given.get("every_s")):
            raise serializers.ValidationError("Give either `cron` or `every_s`.")
        return {"cron": "", "every_s": None} | given


class ScheduleSettingsSerializer(TimingSerializer):
    drill = serializers.CharField(max_length=NAME_LENGTH)
    enabled = serializers.BooleanField(required=False)
    webhook_url = serializers.CharField(
        required=False, allow_blank=True, max_length=URL_LENGTH, help_text="It is never shown again."
    )
    notify = serializers.ChoiceField(Schedule.Notify.values, required=False)

    def validate_drill(self, name: str) -> str:
        try:
            return library.find(name).name
        except ResourceNotFoundError as error:
            raise serializers.ValidationError(error.message) from error

    def validate_webhook_url(self, url: str) -> str:
        try:
            if url:
                webhook.parse(url)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error
        return url


class ScheduleChangeSerializer(ScheduleSettingsSerializer, Edit):
    pass


class FiringSerializer(Shape):
    id = serializers.IntegerField()
    due_at = serializers.DateTimeField()
    run = serializers.IntegerField(source="run_id", allow_null=True)
    verdict = serializers.CharField(source="run.verdict", allow_null=True)
    skipped = serializers.CharField(help_text="Why no run was started.")
    delivery = serializers.ChoiceField(Firing.Delivery.values, help_text="Of the result to the webhook.")
    delivery_outcome = serializers.CharField()
    attempts = serializers.IntegerField()


class ScheduleSerializer(Shape):
    id = serializers.IntegerField()
    drill = serializers.CharField()
    cron = serializers.CharField()
    time_zone = serializers.CharField()
    every_s = serializers.IntegerField(allow_null=True)
    enabled = serializers.BooleanField()
    next_at = serializers.DateTimeField(allow_null=True)
    webhook = serializers.SerializerMethodField(help_text="Its scheme and host. The rest may be a secret.")
    webhook_version = serializers.SerializerMethodField(
        help_text="It changes with any part of the URL. In `seen`, give it as `webhook_url`."
    )
    notify = serializers.ChoiceField(Schedule.Notify.values)
    last = serializers.SerializerMethodField()

    def get_webhook(self, schedule: Schedule) -> str:
        return webhook.masked(schedule.webhook_url)

    def get_webhook_version(self, schedule: Schedule) -> str:
        return webhook.version(schedule.webhook_url, schedule.pk)

    @extend_schema_field(FiringSerializer(allow_null=True))
    def get_last(self, schedule: Schedule) -> Document | None:
        firing = schedule.firings.select_related("run").first()
        return FiringSerializer(firing).data if firing else None


class UpcomingSerializer(Shape):
    times = serializers.ListField(child=serializers.DateTimeField())


class WebhookOutcomeSerializer(Shape):
    delivered = serializers.BooleanField(source="is_delivered")
    outcome = serializers.CharField(source="words")
