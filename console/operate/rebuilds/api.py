"""The REST endpoints of rebuilds."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.control import presence
from console.cluster.health import verdict
from console.cluster.models import Rebuild
from console.cluster.web.ring_api import RingEndpoint
from console.common.rest.base import route
from console.common.rest.serializers import Shape, StrictShape, texts
from console.common.roles import Role, audited, requires
from console.operate.rebuilds import planning, starting
from storeengine.items.types import Document


class RebuiltRangeSerializer(Shape):
    range = serializers.IntegerField()
    copy = serializers.CharField(help_text="What it starts from: a `replica`, an `older` copy, or `none`.")
    node = serializers.CharField(allow_null=True, help_text="The node that has that copy.")
    damaged = serializers.BooleanField(help_text="Whether the copy has damaged rows, which are dropped.")
    last_epoch = serializers.IntegerField()
    last_position = serializers.IntegerField(help_text="Where the copy's log ends.")
    replicas = texts("The nodes that will hold it.")


class ChosenPlanSerializer(StrictShape):
    plan = serializers.RegexField(
        r"^[0-9a-f]{16}$", help_text="From the preview. It names just what that showed."
    )


class RebuildPlanSerializer(ChosenPlanSerializer):
    ranges = RebuiltRangeSerializer(many=True)
    losses = texts("What it may lose, in sentences.")


class RebuildSerializer(RebuildPlanSerializer):
    id = serializers.IntegerField()
    ranges_done = serializers.IntegerField()
    obstacle = serializers.CharField(allow_null=True, help_text="What holds it up, if anything.")
    started_at = serializers.FloatField(help_text="Unix time.")
    started_by = serializers.CharField()
    ended_at = serializers.FloatField(allow_null=True)


@route("rebuilds")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("range", Rebuild, create="rebuild", preview=None)
class RebuildsEndpoint(RingEndpoint):
    serializer_class = RebuildSerializer
    queryset = Rebuild.objects.all()
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(summary="List rebuilds, newest first")
    def list(self, request: Request) -> Response:
        return self.paged(self.get_queryset(), lambda page: [_describe(one) for one in page])

    @extend_schema(summary="Get a rebuild, with its progress")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(_describe(self.get_object()))

    @extend_schema(
        summary="Rebuild the ranges that have lost most of their disks",
        request=ChosenPlanSerializer,
        responses={200: RebuildSerializer, 202: RebuildSerializer},
    )
    def create(self, request: Request) -> Response:
        """It cannot be undone. An outdated plan is refused, and one that was started gives its rebuild."""
        rebuild, is_new = starting.start(
            self.validated(ChosenPlanSerializer, self.body)["plan"], self.user.username
        )
        return Response(_describe(rebuild), status=202 if is_new else 200)

    @extend_schema(summary="See what a rebuild would do and may lose", responses=RebuildPlanSerializer)
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """Changes nothing. It is refused if no range is lost, or too few nodes answer."""
        return Response(planning.plan().describe())


def _describe(rebuild: Rebuild) -> Document:
    return {
        "id": rebuild.id,
        "plan": rebuild.plan,
        **rebuild.shown,
        "ranges_done": len(rebuild.seeds) - len(rebuild.waiting),
        "obstacle": None if rebuild.ended_at else _obstacle(rebuild),
        "started_at": rebuild.started_at.timestamp(),
        "started_by": rebuild.started_by,
        "ended_at": rebuild.ended_at and rebuild.ended_at.timestamp(),
    }


def _obstacle(rebuild: Rebuild) -> str | None:
    return (rebuild.obstacle or None) if presence.count_by_role()["worker"] else verdict.WITHOUT["worker"]
