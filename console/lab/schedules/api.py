from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.common import webhook
from console.common.rest.base import Endpoint, route
from console.common.rest.edits import refuse_stale
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.lab.drills import library
from console.lab.schedules import deliveries
from console.lab.schedules import serializers as shapes
from console.lab.schedules.models import Schedule
from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.types import Document

_ID = OpenApiParameter("id", int, "path")
_SETTINGS = shapes.ScheduleSettingsSerializer
_SCHEDULE = shapes.ScheduleSerializer
_PREVIEWED_TIMES = 3


@route("schedules")
@requires(Role.VIEWER, change=Role.OPERATOR, preview=Role.VIEWER, test=Role.ADMIN)
@audited("schedule", Schedule, test="test_webhook")
class SchedulesEndpoint(Endpoint):
    serializer_class = _SCHEDULE
    lookup_field = "id"
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(summary="List schedules")
    def list(self, request: Request) -> Response:
        return self.paged(Schedule.objects.all())

    @extend_schema(
        summary="Schedule a drill",
        request=_SETTINGS,
        responses={201: _SCHEDULE},
        examples=example({"drill": "leader-crash", "cron": "0 3 * * mon-fri", "enabled": False}),
    )
    def create(self, request: Request) -> Response:
        self._guard_webhook()
        schedule = Schedule(console_url=request.build_absolute_uri("/").rstrip("/"))
        wanted = self.validated(_SETTINGS, self.body)
        with transaction.atomic():
            library.hold(wanted["drill"])
            _change(schedule, wanted)
        return Response(_SCHEDULE(schedule).data, status=201)

    @extend_schema(summary="Get a schedule", parameters=[_ID])
    def retrieve(self, request: Request, **path: str) -> Response:
        return Response(_SCHEDULE(self._find(Schedule.objects.all())).data)

    @extend_schema(
        summary="Change, pause or resume a schedule",
        parameters=[_ID],
        request=shapes.ScheduleChangeSerializer,
    )
    def partial_update(self, request: Request, **path: str) -> Response:
        self._guard_webhook()
        wanted = shapes.ScheduleChangeSerializer(data=self.body, partial=True)
        wanted.is_valid(raise_exception=True)
        with transaction.atomic():
            if "drill" in wanted.validated_data:
                library.hold(wanted.validated_data["drill"])
            schedule = self._find(Schedule.objects.select_for_update())
            changes, now = dict(wanted.validated_data), _SCHEDULE(schedule).data
            seen, compared = changes.pop("seen", None), dict(changes)
            if "webhook_url" in changes:
                compared["webhook_url"] = webhook.version(changes["webhook_url"], schedule.pk)
            refuse_stale(seen, compared, {**now, "webhook_url": now["webhook_version"]})
            _change(schedule, changes)
        return Response(_SCHEDULE(schedule).data)

    @extend_schema(summary="Delete a schedule. Its runs stay", parameters=[_ID])
    def destroy(self, request: Request, **path: str) -> Response:
        with transaction.atomic():
            self._find(Schedule.objects.select_for_update()).delete()
        return Response(status=204)

    @extend_schema(
        summary="List the times that a schedule was due, newest first",
        parameters=[_ID],
        responses=shapes.FiringSerializer(many=True),
    )
    @action(["get"], detail=True, serializer_class=shapes.FiringSerializer)
    def firings(self, request: Request, **path: str) -> Response:
        return self.paged(self._find(Schedule.objects.all()).firings.select_related("run"))

    @extend_schema(
        summary="Post a test message to a schedule's webhook",
        parameters=[_ID],
        request=None,
        responses=shapes.WebhookOutcomeSerializer,
    )
    @action(["post"], detail=True)
    def test(self, request: Request, **path: str) -> Response:
        schedule = self._find(Schedule.objects.all())
        if not schedule.webhook_url:
            raise ValidationError("This schedule has no webhook.")
        return Response(shapes.WebhookOutcomeSerializer(deliveries.send_test(schedule)).data)

    @extend_schema(
        summary="Show when a schedule would run",
        request=shapes.TimingSerializer,
        responses=shapes.UpcomingSerializer,
        examples=example({"cron": "0 3 * * mon-fri", "time_zone": "Europe/Oslo"}),
    )
    @action(["post"], detail=False)
    def preview(self, request: Request) -> Response:
        schedule = Schedule(**self.validated(shapes.TimingSerializer, self.body))
        times = [timezone.now()]
        for _ in range(_PREVIEWED_TIMES):
            times.append(schedule.time_after(times[-1]))
        return Response(shapes.UpcomingSerializer({"times": times[1:]}).data)

    def _guard_webhook(self) -> None:
        """A webhook has the cluster call an address of the user's choosing."""
        if "webhook_url" in self.body:
            self.demand(Role.ADMIN)

    def _find(self, schedules: QuerySet[Schedule]) -> Schedule:
        if schedule := schedules.filter(pk=self.kwargs["id"]).first():
            return schedule
        raise ResourceNotFoundError(f"There is no schedule {self.kwargs['id']}.")


def _change(schedule: Schedule, settings: Document) -> None:
    for name, value in settings.items():
        if name in ("cron", "time_zone", "every_s", "enabled") and value != getattr(schedule, name):
            schedule.next_at = None
        setattr(schedule, name, value)
    if schedule.enabled and schedule.next_at is None:
        schedule.next_at = schedule.time_after(timezone.now())
    schedule.save()
