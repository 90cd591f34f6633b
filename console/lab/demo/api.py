from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.serializers import Shape, StrictShape
from console.common.roles import Role, audited, requires
from console.lab.demo import switch


class DemoSerializer(StrictShape):
    running = serializers.BooleanField()
    installed = serializers.BooleanField(read_only=True)
    table = serializers.CharField(read_only=True)


@route("demo/", get="retrieve", put="update")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("demo")
class DemoEndpoint(Endpoint):
    serializer_class = DemoSerializer

    @extend_schema(summary="See whether the demo traffic runs")
    def retrieve(self, request: Request) -> Response:
        return Response(switch.state())

    @extend_schema(summary="Start or stop the demo traffic")
    def update(self, request: Request) -> Response:
        running = self.validated(DemoSerializer, self.body)["running"]
        if running and not switch.state()["installed"]:
            raise ValidationError({"running": ["This cluster has no demo table."]})
        switch.set_running(running)
        return Response(switch.state())


class DemoConflictSerializer(Shape):
    table = serializers.CharField()
    region = serializers.CharField(help_text="Where the write that lost was made.")


@route("demo/conflict/", post="create")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("demo", create="make_conflict")
class DemoConflictEndpoint(Endpoint):
    serializer_class = DemoConflictSerializer

    @extend_schema(summary="Make the demo's global table lose a write", request=None)
    def create(self, request: Request) -> Response:
        """Adds a second Region if there is none, and isolates it for a moment."""
        # boto's errors are slow to load.
        from console.lab.demo import profiles

        return Response(profiles.make_conflict(self.user.username))
