"""REST endpoints for drills and their runs."""

from dataclasses import asdict

from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.catalog.sandboxes.models import Sandbox
from console.common.rest.base import Endpoint, route
from console.common.roles import Role, audited, requires
from console.data.tables import directory
from console.lab.drills import casting, library, runs, serializers
from console.lab.drills.format import parse
from console.lab.drills.models import Drill, Run
from console.lab.drills.script import lay_out
from console.lab.runs import life
from storeengine.errors import ValidationError
from storeengine.items.types import Document

_EXAMPLE = OpenApiExample("A drill", {"source": library.TEMPLATE}, request_only=True)


@route("drills")
@requires(Role.VIEWER, change=Role.OPERATOR, check=Role.VIEWER)
@audited("drill", run="run.start")
class DrillsEndpoint(Endpoint):
    serializer_class = serializers.DrillSerializer
    queryset = Drill.objects.all()
    lookup_field = "name"

    @extend_schema(summary="List the built-in and the saved drills")
    def list(self, request: Request) -> Response:
        return self.paged(library.entries())

    @extend_schema(summary="Save a drill", request=serializers.DrillSourceSerializer, examples=[_EXAMPLE])
    def create(self, request: Request) -> Response:
        """A bad file gets 400, with the cause in `detail` and the number of its `line`."""
        return Response(asdict(library.save(self._source())), status=201)

    @extend_schema(summary="Get a drill")
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(asdict(library.find(name)))

    @extend_schema(summary="Replace a saved drill", request=serializers.DrillChangeSerializer)
    def update(self, request: Request, name: str) -> Response:
        """It takes the name that the new file gives."""
        wanted = self.validated(serializers.DrillChangeSerializer, self.body)
        return Response(asdict(library.save(**wanted, replacing=name)))

    @extend_schema(summary="Delete a saved drill")
    def destroy(self, request: Request, name: str) -> Response:
        library.delete(name)
        return Response(status=204)

    @extend_schema(
        summary="Check a drill against this cluster, and save nothing",
        request=serializers.DrillSourceSerializer,
        responses=serializers.CheckedDrillSerializer,
        examples=[_EXAMPLE],
    )
    @action(detail=False, methods=["post"])
    def check(self, request: Request) -> Response:
        plan = parse(self._source())
        script = lay_out(plan, casting.cast(0), directory.names(), 0)
        facts = {"name": plan.name, "description": plan.description, "seconds": script.seconds}
        return Response(
            facts | {"workloads": [one.name for one in plan.workloads], "faults": len(script.steps)}
        )

    @extend_schema(
        summary="Run a drill",
        request=serializers.StartSerializer,
        responses={201: serializers.FullRunSerializer},
    )
    @action(detail=True, methods=["post"], url_path="runs")
    def run(self, request: Request, name: str) -> Response:
        """Answers at once. While another run is unfinished, the answer is 409."""
        wanted = self.validated(serializers.StartSerializer, self.body)
        return _start(self, wanted | {"source": library.find(name).source})

    def _source(self) -> str:
        return str(self.validated(serializers.DrillSourceSerializer, self.body)["source"])


@route("runs")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("run", Run, create="start", command=None)
class RunsEndpoint(Endpoint):
    serializer_class = serializers.FullRunSerializer
    queryset = Run.objects.all()
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(
        summary="List runs, newest first",
        parameters=[serializers.RunFilterSerializer],
        responses=serializers.RunSerializer(many=True),
    )
    def list(self, request: Request) -> Response:
        wanted = self.validated(serializers.RunFilterSerializer, request.query_params)
        return self.paged(self.get_queryset().filter(**wanted), lambda page: [*map(runs.summary, page)])

    @extend_schema(
        summary="Run a drill without saving it", request=serializers.NewRunSerializer, examples=[_EXAMPLE]
    )
    def create(self, request: Request) -> Response:
        return _start(self, self.validated(serializers.NewRunSerializer, self.body))

    @extend_schema(summary="Get a run and its report, live or finished")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(runs.in_full(life.find(Run, pk)))

    @extend_schema(summary="Delete a finished run")
    def destroy(self, request: Request, pk: str) -> Response:
        runs.delete(life.find(Run, pk))
        return Response(status=204)

    @extend_schema(summary="Abort a run", request=None)
    @action(detail=True, methods=["post"])
    def abort(self, request: Request, pk: str) -> Response:
        """Its faults end at once. It is finished once it has checked and cleaned up."""
        run = life.find(Run, pk)
        life.stop(run, request.user.get_username())
        return Response(runs.in_full(run))

    @extend_schema(
        summary="Say how a run's command is doing",
        request=serializers.CommandNewsSerializer,
        responses={204: None},
    )
    @action(detail=True, methods=["post"])
    def command(self, request: Request, pk: str) -> Response:
        """Its runner calls this every few seconds, with all that it knows, or else the run is given up."""
        run = life.find(Run, pk)
        if run.started_by != self.user.get_username():
            self.demand(Role.ADMIN)
        if "command" not in run.report:
            raise ValidationError(f"The {run} has no command.")
        runs.hear(run, self.validated(serializers.CommandNewsSerializer, self.body))
        return Response(status=204)


def _start(endpoint: Endpoint, wanted: Document) -> Response:
    if command := wanted.get("command"):
        sandbox = Sandbox.objects.filter(pk=command["sandbox"]).first()
        if sandbox is None:
            raise ValidationError(f"There is no sandbox {command['sandbox']}.")
        if sandbox.owner_id != endpoint.user.pk:
            endpoint.demand(Role.ADMIN)
    return Response(runs.in_full(runs.start(**wanted, started_by=endpoint.user.get_username())), status=201)
