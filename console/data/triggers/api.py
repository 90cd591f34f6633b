from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.common import roles, webhook
from console.common.rest.base import Endpoint, route
from console.common.rest.edits import refuse_stale
from console.common.rest.forwarding import example
from console.common.rest.serializers import StrictShape
from console.common.roles import Role, audited, requires
from console.data.triggers import handlers, lifecycle
from console.data.triggers import serializers as shapes
from console.data.triggers.descriptions import describe, settings_of
from console.data.triggers.models import NAME_PATTERN, Trigger
from console.data.triggers.results import Result
from console.data.triggers.tasks import deliver_triggers
from storeengine.errors import ResourceNotFoundError, ValidationError


@route("triggers")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("trigger", next=None, result=None)
class TriggersEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = shapes.TriggerSerializer
    path_parameters = [OpenApiParameter("name", str, "path", description="The trigger's name.")]
    lookup_field = "name"
    lookup_value_regex = NAME_PATTERN

    @extend_schema(summary="List triggers")
    def list(self, request: Request) -> Response:
        return self.paged(Trigger.objects.all(), describe)

    @extend_schema(
        summary="Create a trigger",
        request=shapes.NewTriggerSerializer,
        examples=example({"name": "invoices", "table": "Orders", "max_retries": 3, "bisect": True}),
    )
    def create(self, request: Request) -> Response:
        self._guard_url()
        given = self.validated(shapes.NewTriggerSerializer, self.body)
        fixed = {name: given.pop(name) for name in ("name", "table", "queue", "start") if name in given}
        return Response(describe([lifecycle.create(changes=given, **fixed)])[0], status=201)

    @extend_schema(summary="Describe a trigger, with its lag and the batches that block it")
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(describe([self._find()])[0])

    @extend_schema(
        summary="Change, pause or resume a trigger",
        request=shapes.TriggerChangeSerializer,
        examples=example({"enabled": False}),
    )
    def partial_update(self, request: Request, name: str) -> Response:
        self._guard_url()
        changes = self.validated(shapes.TriggerChangeSerializer, self.body)
        seen = changes.pop("seen", None)
        with transaction.atomic():
            trigger = self._find(Trigger.objects.select_for_update(no_key=True))
            url = {"url": webhook.version(changes["url"], trigger.pk)} if "url" in changes else {}
            refuse_stale(seen, changes | url, settings_of(trigger))
            lifecycle.change(trigger, changes)
        return Response(describe([trigger])[0])

    @extend_schema(summary="Delete a trigger")
    def destroy(self, request: Request, name: str) -> Response:
        with transaction.atomic():
            self._find(Trigger.objects.select_for_update()).delete()
        return Response(status=204)

    @extend_schema(
        summary="Give up a batch that blocks a trigger",
        request=shapes.BatchOrderSerializer,
        responses={202: None},
    )
    @action(["post"], detail=True)
    def skip(self, request: Request, name: str) -> Response:
        """A stream's batch goes to the failure queue, if there is one. A queue's messages are deleted."""
        return self._order("skip")

    @extend_schema(
        summary="Send a blocking batch again now", request=shapes.BatchOrderSerializer, responses={202: None}
    )
    @action(["post"], detail=True)
    def retry(self, request: Request, name: str) -> Response:
        return self._order("retry")

    @extend_schema(
        summary="Take the next event, to run a handler of your own on it",
        request=None,
        responses={200: shapes.InvocationSerializer, 204: None},
    )
    @action(["post"], detail=True)
    def next(self, request: Request, name: str) -> Response:
        """After 204, which can take a second, ask again at once. A trigger delivers only while you do."""
        self.validated(StrictShape, self.body)
        trigger = self._find()
        if trigger.url:
            raise ValidationError(f"The trigger {name} delivers to a URL.")
        if handlers.attend(trigger):
            deliver_triggers.send()
        if (found := handlers.take(trigger)) is None:
            return Response(status=204)
        return Response({"id": found.pk, "timeout_s": trigger.settings.timeout_s, "event": found.event})

    @extend_schema(
        summary="Report what the handler made of an event",
        request=shapes.InvocationResultSerializer,
        responses={204: None},
    )
    @action(["post"], detail=True)
    def result(self, request: Request, name: str) -> Response:
        given = self.validated(shapes.InvocationResultSerializer, self.body)
        handlers.answer(self._find(), given.pop("id"), Result(**given))
        return Response(status=204)

    def _order(self, what: str) -> Response:
        lifecycle.order(self._find(), self.validated(shapes.BatchOrderSerializer, self.body)["batch"], what)
        return Response(status=202)

    def _guard_url(self) -> None:
        """The call leaves the sandbox, so owning the sandbox is not enough."""
        if "url" in self.body:
            roles.demand(self.request._request, Role.ADMIN)
            self.demand(Role.ADMIN)

    def _find(self, triggers: QuerySet[Trigger] | None = None) -> Trigger:
        name = self.kwargs["name"]
        if trigger := (Trigger.objects if triggers is None else triggers).filter(name=name).first():
            return trigger
        raise ResourceNotFoundError(f"There is no trigger {name}.")
