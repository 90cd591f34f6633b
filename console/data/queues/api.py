from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster import runtime
from console.common.rest.base import Endpoint, route
from console.common.rest.edits import refuse_stale
from console.common.rest.forwarding import example
from console.common.rest.serializers import StrictShape
from console.common.roles import Role, audited, requires
from console.data.queues import creating
from console.data.queues import serializers as shapes
from console.data.queues.descriptions import describe, describe_group, describe_message
from storeengine.queues.definitions import NAME_PATTERN, Queue, QueueSettings
from storeengine.wire.sqs.contents import read_draft

_SQS_MEMBERS = {
    "body": "MessageBody",
    "delay_s": "DelaySeconds",
    "attributes": "MessageAttributes",
    "group": "MessageGroupId",
    "deduplication_id": "MessageDeduplicationId",
}


@route("queues")
@requires(Role.VIEWER, change=Role.ADMIN, send=Role.OPERATOR, purge=Role.OPERATOR, redrive=Role.OPERATOR)
@audited("queue", send="message.send")
class QueuesEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = shapes.QueueSerializer
    path_parameters = [OpenApiParameter("name", str, "path", description="The queue's name.")]
    lookup_field = "name"
    lookup_value_regex = NAME_PATTERN

    @extend_schema(summary="List queues", parameters=[shapes.QueueFilterSerializer])
    def list(self, request: Request) -> Response:
        prefix = self.validated(shapes.QueueFilterSerializer, request.query_params)["prefix"]
        queues = runtime.run(lambda cluster: cluster.queues.all())
        return self.paged([queue for queue in queues if queue.name.startswith(prefix)], _described)

    @extend_schema(
        summary="Create a queue",
        request=shapes.NewQueueSerializer,
        examples=example(
            {
                "name": "jobs",
                "dead_letters": {"queue": "jobs-dead", "max_receives": 5},
                "create_dead_letter_queue": True,
            }
        ),
    )
    def create(self, request: Request) -> Response:
        given = self.validated(shapes.NewQueueSerializer, self.body)
        name, both = given.pop("name"), given.pop("create_dead_letter_queue")
        settings = QueueSettings(**given)
        queue = runtime.run(
            lambda cluster: creating.create(cluster.queues, name, settings, with_dead_letters=both)
        )
        return Response(_described([queue])[0], status=201)

    @extend_schema(summary="Describe a queue, and count its messages")
    def retrieve(self, request: Request, name: str) -> Response:
        queue = runtime.run(lambda cluster: cluster.queues.find(name, fresh=True))
        return Response(_described([queue])[0])

    @extend_schema(
        summary="Change a queue's settings",
        request=shapes.QueueChangeSerializer,
        examples=example({"visibility_s": 120}),
    )
    def partial_update(self, request: Request, name: str) -> Response:
        changes = self.validated(shapes.QueueChangeSerializer, self.body)
        seen = changes.pop("seen", None)

        def changed(settings: QueueSettings) -> QueueSettings:
            refuse_stale(seen, self.body, settings.to_document())
            return replace(settings, **changes)

        queue = runtime.run(lambda cluster: cluster.queues.configure(name, changed))
        return Response(_described([queue])[0])

    @extend_schema(summary="Delete a queue and its messages")
    def destroy(self, request: Request, name: str) -> Response:
        runtime.run(lambda cluster: cluster.queues.delete_queue(name))
        return Response(status=204)

    @extend_schema(
        summary="Peek at the oldest messages",
        parameters=[shapes.PeekQuerySerializer],
        responses=shapes.PeekSerializer,
    )
    @action(["get"], detail=True)
    def messages(self, request: Request, name: str) -> Response:
        """Nothing is received or hidden. Fewer come if they hold more than about 4 MB."""
        limit = self.validated(shapes.PeekQuerySerializer, request.query_params)["limit"]
        messages = runtime.run(lambda cluster: cluster.queues.peek(name, limit))
        return Response({"messages": [describe_message(message) for message in messages]})

    @extend_schema(
        summary="Send a message",
        request=shapes.NewMessageSerializer,
        responses={201: shapes.SentMessageSerializer},
        examples=example({"body": "resize photo 17"}),
    )
    @messages.mapping.post
    def send(self, request: Request, name: str) -> Response:
        given = self.validated(shapes.NewMessageSerializer, self.body)
        draft = read_draft({_SQS_MEMBERS[member]: value for member, value in given.items()}, sender="")
        (sent,) = runtime.run(lambda cluster: cluster.queues.send(name, [draft]))
        number = str(sent.sequence) if sent.sequence else None
        return Response({"id": sent.id, "sequence_number": number, "repeat": sent.is_repeat}, status=201)

    @extend_schema(
        summary="List a FIFO queue's groups, the blocked ones first",
        parameters=[shapes.PeekQuerySerializer],
        responses=shapes.MessageGroupsSerializer,
    )
    @action(["get"], detail=True)
    def groups(self, request: Request, name: str) -> Response:
        """Only groups that have messages are listed. A standard queue has none."""
        limit = self.validated(shapes.PeekQuerySerializer, request.query_params)["limit"]
        groups = runtime.run(lambda cluster: cluster.queues.groups(name, limit))
        return Response({"groups": [describe_group(group) for group in groups]})

    @extend_schema(
        summary="Move waiting messages out of a dead-letter queue",
        request=shapes.RedriveSerializer,
        responses=shapes.RedrivenSerializer,
        examples=example({"only_from": "jobs"}),
    )
    @action(["post"], detail=True)
    def redrive(self, request: Request, name: str) -> Response:
        """Without `to`, a message stays if it came from no queue, or from one that is gone."""
        options = self.validated(shapes.RedriveSerializer, self.body)
        return Response({"moved": runtime.run(lambda cluster: cluster.queues.redrive(name, **options))})

    @extend_schema(summary="Delete every message", responses={204: None})
    @action(["post"], detail=True)
    def purge(self, request: Request, name: str) -> Response:
        self.validated(StrictShape, self.body)
        runtime.run(lambda cluster: cluster.queues.purge(name))
        return Response(status=204)


def _described(queues: Sequence[Queue]) -> Any:
    documents = runtime.run(lambda cluster: describe(cluster.queues, queues))
    return shapes.QueueSerializer(documents, many=True).data
