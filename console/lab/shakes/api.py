from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from msgspec.structs import asdict
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.downloads import download
from console.common.roles import Role, RoleError, audited, requires
from console.lab.shakes import lifecycle
from console.lab.shakes.model.planning import Trial
from console.lab.shakes.model.report import Report
from console.lab.shakes.model.state import Ending, Shake
from console.lab.shakes.models import SavedShake
from console.lab.shakes.reports import files, reading
from console.lab.shakes.serializers import (
    BriefShakeSerializer,
    EndingSerializer,
    NewShakeSerializer,
    NextRunSerializer,
    ShakeSerializer,
)
from storeengine import sandboxes
from storeengine.errors import ResourceInUseError, ValidationError

_RUN = "runs/(?P<number>[0-9]{1,9})"


@route("shakes")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("shake", SavedShake, create="start", next_run=None, calm=None, finish=None, renew=None)
class ShakesEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = ShakeSerializer
    queryset = SavedShake.objects.defer("state")
    lookup_value_regex = "[0-9]{1,18}"
    path_parameters = [OpenApiParameter("number", int, "path", description="The run's number.")]

    def get_queryset(self) -> QuerySet[SavedShake]:
        found = super().get_queryset()
        return found.filter(source=sandboxes.current()) if self.is_confined else found

    @extend_schema(summary="List shakes, newest first", responses=BriefShakeSerializer(many=True))
    def list(self, request: Request) -> Response:
        rows = reading.briefly(self.get_queryset())
        return self.paged(rows, lambda page: [BriefShakeSerializer(row | row["brief"]).data for row in page])

    @extend_schema(summary="Start a shake", request=NewShakeSerializer, responses={201: ShakeSerializer})
    def create(self, request: Request) -> Response:
        wanted = self.validated(NewShakeSerializer, self.body)
        if not self.is_confined:
            raise ValidationError("A shake starts from a sandbox. Use that sandbox's token.")
        shake = Shake(wanted["seconds"], 1 if wanted["in_place"] else wanted["jobs"], wanted["accepted"])
        if shot := wanted["only"]:
            shake.is_repeat, shake.trials = True, [Trial([shot])]
        saved = lifecycle.begin(
            self.user, wanted["name"], shake, wanted["repeat"], in_place=wanted["in_place"]
        )
        return Response(self._shown(saved), status=201)

    @extend_schema(summary="Describe a shake, with its findings")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(self._shown(self.get_object()))

    @extend_schema(
        summary="Download an ended shake as one HTML file", responses={(200, "text/html"): OpenApiTypes.STR}
    )
    @action(["get"], detail=True)
    def html(self, request: Request, pk: str) -> HttpResponse:
        return self._download(files.as_html, "text/html", "html")

    @extend_schema(
        summary="Download an ended shake as JUnit XML", responses={(200, "application/xml"): OpenApiTypes.STR}
    )
    @action(["get"], detail=True)
    def junit(self, request: Request, pk: str) -> HttpResponse:
        return self._download(files.as_junit, "application/xml", "xml")

    @extend_schema(summary="Delete a shake, and stop it if it runs")
    def destroy(self, request: Request, pk: str) -> Response:
        lifecycle.abandon(saved := self._owned(), "It was deleted.")
        saved.delete()
        return Response(status=204)

    @extend_schema(summary="Stop a shake, with no verdict", request=None)
    @action(["post"], detail=True)
    def stop(self, request: Request, pk: str) -> Response:
        lifecycle.abandon(saved := self._owned(), "It was stopped.")
        return Response(self._shown(saved))

    @extend_schema(summary="Keep a shake from being abandoned", request=None, responses={204: None})
    @action(["post"], detail=True)
    def renew(self, request: Request, pk: str) -> Response:
        lifecycle.renew(self._run_by_caller())
        return Response(status=204)

    @extend_schema(summary="Begin a shake's next run, if it may", request=None, responses=NextRunSerializer)
    @action(["post"], detail=True, url_path="runs")
    def next_run(self, request: Request, pk: str) -> Response:
        saved, url = self._run_by_caller(), request.build_absolute_uri("/").rstrip("/")
        run = None if saved.ended_at else lifecycle.begin_run(saved, self.user, url)
        findings = sum(not finding["is_accepted"] for finding in saved.report["findings"])
        reply = saved.report | {"run": run, "has_ended": saved.ended_at is not None, "findings": findings}
        return Response(NextRunSerializer(reply).data, headers={"Cache-Control": "no-store"})

    @extend_schema(summary="End a run's faults, before its check", request=None, responses={204: None})
    @action(["post"], detail=True, url_path=f"{_RUN}/calm")
    def calm(self, request: Request, pk: str, number: str) -> Response:
        lifecycle.calm_run(self._run_by_caller(), int(number))
        return Response(status=204)

    @extend_schema(summary="Say how a run ended", request=EndingSerializer, responses={204: None})
    @action(["post"], detail=True, url_path=f"{_RUN}/finish")
    def finish(self, request: Request, pk: str, number: str) -> Response:
        told = self.validated(EndingSerializer, self.body)
        callers = told.pop("callers")
        lifecycle.finish_run(self._run_by_caller(), int(number), Ending(**told), callers)
        return Response(status=204)

    def _owned(self) -> SavedShake:
        saved: SavedShake = self.get_object()
        if saved.owner_id != self.user.pk:
            self.demand(Role.ADMIN)
        return saved

    def _run_by_caller(self) -> SavedShake:
        saved: SavedShake = self.get_object()
        if not self.is_confined:
            raise RoleError("Only the token of the sandbox that a shake was started in can run it.")
        return saved

    def _shown(self, saved: SavedShake) -> dict[str, Any]:
        head = {name: getattr(saved, name) for name in reading.HEAD}
        return ShakeSerializer(head | asdict(reading.report_for(self.user, saved))).data

    def _download(
        self, write: Callable[[SavedShake, Report], str], media_type: str, extension: str
    ) -> HttpResponse:
        saved: SavedShake = self.get_object()
        if saved.ended_at is None:
            raise ResourceInUseError(f"Shake {saved.pk} has not ended yet.")
        text = write(saved, reading.report_for(self.user, saved))
        return download(text, media_type, f"shake-{saved.pk}.{extension}")
