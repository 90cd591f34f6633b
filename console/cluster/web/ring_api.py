"""The REST endpoints that show and change the ring: nodes, ranges and moves."""

from drf_spectacular.utils import OpenApiExample, OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.health import surveys
from console.cluster.models import Node, Range, RingChange
from console.cluster.nodes import previews, servers
from console.cluster.nodes.outside import UnusableServerError
from console.cluster.ring import changes, leadership, progress
from console.cluster.ring.layout import NotFoundError
from console.cluster.ring.proposals import Proposal
from console.cluster.web import move_shapes, serializers
from console.common import waiting
from console.common.rest.base import Endpoint, route
from console.common.rest.edits import refuse_stale
from console.common.roles import Role, audited, requires
from storeengine.errors import UnavailableError
from storeengine.items.types import Document
from storeengine.ring.plans import RingError

# This process learns of a change to the ring as any other does, a moment after it is committed.
_NEWS_TIMEOUT_S = 6.0


class RingEndpoint(Endpoint):
    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, UnusableServerError):
            exc = ValidationError({"url": [str(exc)]})
        elif isinstance(exc, NotFoundError):
            exc = NotFound(str(exc))
        elif isinstance(exc, RingError):
            return Response({"detail": str(exc), "code": "refused"}, status=409)
        return super().handle_exception(exc)


@route("nodes")
@requires(Role.VIEWER, change=Role.ADMIN, handover=Role.OPERATOR, undo_handover=Role.OPERATOR)
@audited("node", create="add", destroy="remove", handover="hand_over", undo_handover="hand_back")
class NodesEndpoint(RingEndpoint):
    serializer_class = serializers.NodeSerializer
    path_parameters = [OpenApiParameter("name", str, "path")]
    queryset = Node.objects.all()
    lookup_field = "name"
    lookup_value_regex = r"[\w-]{1,63}"

    @extend_schema(summary="List the nodes")
    def list(self, request: Request) -> Response:
        return self.paged([*_nodes().values()])

    @extend_schema(summary="Get a node")
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(_described(_find(name)))

    @extend_schema(
        summary="Add a node",
        request=move_shapes.NewNodeSerializer,
        responses={201: serializers.ChangedNodeSerializer},
        examples=[OpenApiExample("Example", {"zone": "a", "weight": 1}, request_only=True)],
    )
    def create(self, request: Request) -> Response:
        """The node is `joining` until its ranges have moved to it, which goes on in the background."""
        wanted = {"weight": 1, **self.validated(move_shapes.NewNodeSerializer, self.body)}
        return _changed(servers.add(**wanted, started_by=self.user.username), status=201)

    @extend_schema(summary="Remove a node", responses={202: serializers.ChangedNodeSerializer})
    def destroy(self, request: Request, name: str) -> Response:
        """The node is `leaving` until its ranges have moved away. Then it leaves the list."""
        before = _described(_find(name))
        change = changes.start(Proposal(RingChange.Kind.REMOVE, name), self.user.username)
        # A node that holds nothing may be gone before it can be described again.
        return _changed(change, last_seen={**before, "state": "leaving", "membership": "leaving"})

    @extend_schema(
        summary="Change a node's weight",
        request=move_shapes.WeightSerializer,
        responses={202: serializers.ChangedNodeSerializer},
    )
    def partial_update(self, request: Request, name: str) -> Response:
        wanted = self.validated(move_shapes.WeightSerializer, self.body)
        weight = wanted["weight"]
        if "seen" in wanted:
            refuse_stale(wanted["seen"], {"weight": weight}, {"weight": _find(name).weight})
        proposal = Proposal(RingChange.Kind.REWEIGH, name, weight=weight)
        return _changed(changes.start(proposal, self.user.username))

    @extend_schema(
        summary="Replace a node's disk",
        request=move_shapes.ReplacementSerializer,
        responses={202: serializers.ChangedNodeSerializer},
    )
    @action(detail=True, methods=["post"])
    def replace(self, request: Request, name: str) -> Response:
        """Without `url`, a node of the launcher's has its files deleted, and any other must be empty."""
        wanted = self.validated(move_shapes.ReplacementSerializer, self.body)
        return _changed(servers.replace_disk(_find(name), **wanted, started_by=self.user.username))

    @extend_schema(summary="Hand over all that a node leads", responses={202: serializers.NodeSerializer})
    @action(detail=True, methods=["post"])
    def handover(self, request: Request, name: str) -> Response:
        """It keeps its replicas. Once `leads` is 0, it can be stopped without a failover."""
        leadership.set_resting(name, resting=True)
        return Response(_described(_find(name)), status=202)

    @extend_schema(summary="Let a node lead again", responses={202: serializers.NodeSerializer})
    @handover.mapping.delete
    def undo_handover(self, request: Request, name: str) -> Response:
        leadership.set_resting(name, resting=False)
        return Response(_described(_find(name)), status=202)


@route("ranges")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("range", handover="hand_over", undo_handover="hand_back")
class RangesEndpoint(RingEndpoint):
    serializer_class = serializers.RangeSerializer
    queryset = Range.objects.all()
    lookup_value_regex = "[0-9]{1,4}"

    @extend_schema(summary="List the ranges, with their leaders and replicas")
    def list(self, request: Request) -> Response:
        return self.paged(surveys.survey()["ranges"])

    @extend_schema(
        summary="Hand a range over to a follower",
        request=move_shapes.HandoverSerializer,
        responses={202: move_shapes.HandoverSerializer},
    )
    @action(detail=True, methods=["post"])
    def handover(self, request: Request, pk: str) -> Response:
        """That node then leads the range whenever it can."""
        wanted = self.validated(move_shapes.HandoverSerializer, self.body)
        return Response({"to": leadership.hand_over(self.get_object().id, **wanted)}, status=202)

    @extend_schema(summary="Give a range back to its usual leader")
    @handover.mapping.delete
    def undo_handover(self, request: Request, pk: str) -> Response:
        leadership.release(self.get_object().id)
        return Response(status=204)


@route("moves")
@requires(Role.VIEWER, change=Role.ADMIN, preview=Role.OPERATOR)
@audited("move", RingChange, destroy="cancel", preview=None)
class MovesEndpoint(RingEndpoint):
    serializer_class = move_shapes.MoveSerializer
    queryset = RingChange.objects.all()
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(summary="List moves, newest first", parameters=[move_shapes.MoveFilterSerializer])
    def list(self, request: Request) -> Response:
        wanted = self.validated(move_shapes.MoveFilterSerializer, request.query_params)
        moves = self.get_queryset()
        if wanted["ended"] is not None:
            moves = moves.filter(ended_at__isnull=not wanted["ended"])
        if "node" in wanted:
            moves = moves.filter(node=wanted["node"])
        return self.paged(moves, lambda page: [progress.describe(change) for change in page])

    @extend_schema(summary="Get a move, with its progress")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(progress.describe(self.get_object()))

    @extend_schema(summary="Cancel a move", responses={202: move_shapes.MoveSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        """The ranges that have moved go back, in the background."""
        return Response(progress.describe(changes.cancel(self.get_object().id)), status=202)

    @extend_schema(summary="Give up a leaving node that is down", responses={202: move_shapes.MoveSerializer})
    @action(detail=True, methods=["post"])
    def force(self, request: Request, pk: str) -> Response:
        """Only while `can_force`. Leaderless rows that only this node holds are lost."""
        return Response(progress.describe(changes.force(self.get_object().id)), status=202)

    @extend_schema(
        summary="See what a change would move",
        request=move_shapes.ProposalSerializer,
        responses=move_shapes.PlanSerializer,
        examples=[OpenApiExample("Example", {"kind": "remove", "node": "n1"}, request_only=True)],
    )
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """Changes nothing. A change that would be refused is refused here, with the same reason."""
        return Response(previews.plan(**self.validated(move_shapes.ProposalSerializer, self.body)))


def _nodes() -> dict[str, Document]:
    nodes = surveys.survey()["nodes"]
    pids = surveys.pids()
    return {node["name"]: {**node, "pid": pids.get(node["name"])} for node in nodes}


def _described(node: Node) -> Document:
    """A node's health, from a survey that knows at least as much of it as `node` does."""
    for _ in waiting.tries(_NEWS_TIMEOUT_S, every_s=0.02):
        found = _nodes().get(node.name)
        node = _find(node.name)
        recorded = {"membership": node.membership, "weight": node.weight, "resting": node.resting}
        if found is not None and recorded.items() <= found.items():
            return found
    raise UnavailableError("The ring could not be loaded from the control database.")


def _changed(change: RingChange, *, status: int = 202, last_seen: Document | None = None) -> Response:
    try:
        node = _described(_find(change.node))
    except NotFoundError:
        if last_seen is None:
            raise
        node = last_seen
    return Response({**node, "move": change.id}, status=status)


def _find(name: str) -> Node:
    if node := Node.objects.filter(name=name).first():
        return node
    raise NotFoundError(f"There is no node named {name}.")
