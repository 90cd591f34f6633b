from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.traffic.insights.replies import InsightSerializer, describe_insight
from console.traffic.recordings import lifecycle
from console.traffic.recordings.models import Recording
from console.traffic.recordings.reading import contents_of, find
from console.traffic.recordings.serializers import NewRecordingSerializer, RecordingSerializer


@route("recordings")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("recording", Recording, create="start")
class RecordingsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = RecordingSerializer
    lookup_value_regex = "[0-9]{1,18}"
    path_parameters = [OpenApiParameter("id", int, "path")]

    @extend_schema(summary="List recordings, newest first")
    def list(self, request: Request) -> Response:
        return self.paged(Recording.objects.defer("frozen"))

    @extend_schema(
        summary="Start a recording",
        description="Every request that is sent after the reply is counted.",
        request=NewRecordingSerializer,
        responses={201: RecordingSerializer},
        examples=example({"name": "checkout"}),
    )
    def create(self, request: Request) -> Response:
        wanted = self.validated(NewRecordingSerializer, self.body)
        recording = lifecycle.start(wanted["name"], self.user.username, keeps_values=wanted["keeps_values"])
        return Response(RecordingSerializer(recording).data, status=201)

    @extend_schema(summary="Describe a recording")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(RecordingSerializer(find(pk)).data)

    @extend_schema(summary="Delete a recording")
    def destroy(self, request: Request, pk: str) -> Response:
        lifecycle.delete(find(pk))
        return Response(status=204)

    @extend_schema(
        summary="Stop a recording",
        description="Every request that was answered before this call is counted.",
        request=None,
    )
    @action(["post"], detail=True)
    def stop(self, request: Request, pk: str) -> Response:
        return Response(RecordingSerializer(lifecycle.stop(find(pk))).data)

    @extend_schema(
        summary="List a stopped recording's insights, priced for one run",
        responses=InsightSerializer(many=True),
    )
    @action(["get"], detail=True)
    def insights(self, request: Request, pk: str) -> Response:
        found = contents_of(find(pk)).insights
        return self.paged(found, lambda page: [describe_insight(insight) for insight in page])
