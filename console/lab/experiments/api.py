"""REST endpoints for experiments and their runs."""

from drf_spectacular.utils import OpenApiExample, OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.roles import Role, audited, requires
from console.lab.experiments import library, runs, serializers
from console.lab.experiments.models import ExperimentRun
from console.lab.runs import life
from console.lab.workloads.settings import SettingError

_NAME = OpenApiParameter("name", str, "path", description="Such as `counters`.")


@route("experiments")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("experiment", run="start")
class ExperimentsEndpoint(Endpoint):
    serializer_class = serializers.ExperimentSerializer
    lookup_field = "name"

    @extend_schema(summary="List the experiments")
    def list(self, request: Request) -> Response:
        return self.paged(library.experiments(), lambda page: [*map(library.describe, page)])

    @extend_schema(summary="Get an experiment and its settings", parameters=[_NAME])
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(library.describe(library.find(name)))

    @extend_schema(
        summary="List an experiment's latest runs, newest first",
        parameters=[_NAME],
        responses=serializers.ExperimentRunSerializer(many=True),
    )
    @action(detail=True, url_path="runs")
    def history(self, request: Request, name: str) -> Response:
        return self.paged(
            runs.of_experiment(library.find(name).name), lambda page: [*map(runs.summary, page)]
        )

    @extend_schema(
        summary="Run an experiment",
        parameters=[_NAME],
        request=serializers.NewExperimentRunSerializer,
        responses={201: serializers.FullExperimentRunSerializer},
        examples=[OpenApiExample("Of counters", {"settings": {"clients": 4}}, request_only=True)],
    )
    @history.mapping.post
    def run(self, request: Request, name: str) -> Response:
        """Answers at once. A bad setting gets 400, with a message under its name in `settings`.

        While a drill or another experiment is unfinished, the answer is 409.
        """
        experiment = library.find(name)
        settings = self.validated(serializers.NewExperimentRunSerializer, self.body)["settings"]
        try:
            run = runs.start(experiment, settings, started_by=request.user.get_username())
        except SettingError as error:
            raise ValidationError({"settings": {error.name: [str(error)]}}) from error
        return Response(runs.in_full(run), status=201)


@route("experiment-runs")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("experiment", ExperimentRun)
class ExperimentRunsEndpoint(Endpoint):
    serializer_class = serializers.FullExperimentRunSerializer
    queryset = ExperimentRun.objects.all()
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(summary="Get a run of an experiment, live or finished")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(runs.in_full(life.find(ExperimentRun, pk)))

    @extend_schema(summary="Stop a run of an experiment", request=None)
    @action(detail=True, methods=["post"])
    def stop(self, request: Request, pk: str) -> Response:
        """Its faults end at once. Its state is `stopped` once it has cleaned up."""
        run = life.find(ExperimentRun, pk)
        life.stop(run, request.user.get_username())
        return Response(runs.in_full(run))
