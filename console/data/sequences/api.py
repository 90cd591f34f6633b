from collections.abc import Sequence

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster import runtime
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires
from console.data.sequences import serializers as shapes
from storeengine.errors import ValidationError
from storeengine.items.types import Document, Item
from storeengine.sequences.allotting import Block, Claim
from storeengine.sequences.records import NAME_PATTERN, PARTITION_KEY, Counter

_NAME = OpenApiParameter("name", str, "path", description="The sequence's name.")
_KEY_HEADER = OpenApiParameter("Idempotency-Key", str, "header", description="In place of idempotency_key.")


@route("sequences")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("sequence", next=None, reserve=None)
class SequencesEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = shapes.SequenceSerializer
    lookup_field = "name"
    lookup_value_regex = NAME_PATTERN

    @extend_schema(summary="List sequences")
    def list(self, request: Request) -> Response:
        """The figures may be a moment old."""
        return self.paged(runtime.run(lambda cluster: cluster.sequences.names()), _listed)

    @extend_schema(
        summary="Create a sequence",
        request=shapes.NewSequenceSerializer,
        responses={201: shapes.SequenceSerializer},
        examples=example({"name": "invoices", "start": 1000}),
    )
    def create(self, request: Request) -> Response:
        wanted = self.validated(shapes.NewSequenceSerializer, self.body)
        counter = runtime.run(lambda cluster: cluster.sequences.create(**wanted))
        return Response(_described(counter), status=201)

    @extend_schema(summary="Describe a sequence", parameters=[_NAME])
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(_described(runtime.run(lambda cluster: cluster.sequences.find(name))))

    @extend_schema(summary="Delete a sequence", parameters=[_NAME])
    def destroy(self, request: Request, name: str) -> Response:
        runtime.run(lambda cluster: cluster.sequences.delete(name))
        return Response(status=204)

    @extend_schema(
        summary="Take the next number",
        parameters=[_NAME, _KEY_HEADER],
        request=shapes.NumberClaimSerializer,
        responses=shapes.NumberSerializer,
        examples=example({"idempotency_key": "order-7f3a"}),
    )
    @action(["post"], detail=True)
    def next(self, request: Request, name: str) -> Response:
        """After a 500 or a lost answer, send the same key again."""
        return Response(shapes.NumberSerializer(self._take(name, shapes.NumberClaimSerializer)).data)

    @extend_schema(
        summary="Reserve a block of consecutive numbers",
        parameters=[_NAME, _KEY_HEADER],
        request=shapes.BlockClaimSerializer,
        responses=shapes.BlockSerializer,
        examples=example({"count": 100, "idempotency_key": "import-42"}),
    )
    @action(["post"], detail=True)
    def reserve(self, request: Request, name: str) -> Response:
        """A key that was used for another count is refused."""
        return Response(shapes.BlockSerializer(self._take(name, shapes.BlockClaimSerializer)).data)

    @extend_schema(
        summary="Resume a restored sequence from a number",
        parameters=[_NAME],
        request=shapes.ResumeSequenceSerializer,
        responses=shapes.SequenceSerializer,
        examples=example({"next": 2000}),
    )
    @action(["post"], detail=True)
    def resume(self, request: Request, name: str) -> Response:
        """A number that it gave out before its backup is refused."""
        wanted = self.validated(shapes.ResumeSequenceSerializer, self.body)
        counter = runtime.run(lambda cluster: cluster.sequences.resume(name, wanted["next"]))
        return Response(_described(counter))

    def _take(self, name: str, shape: type[shapes.NumberClaimSerializer]) -> Block:
        body = dict(self.body)
        header = self.request.headers.get(_KEY_HEADER.name)
        if header is not None and body.setdefault("idempotency_key", header) != header:
            raise ValidationError("The header Idempotency-Key differs from idempotency_key.")
        claim = Claim(**self.validated(shape, body))
        return runtime.run(lambda cluster: cluster.sequences.take(name, claim))


def _described(counter: Counter) -> Document:
    return {
        "name": counter.name,
        "start": counter.start,
        "next": counter.last_number + 1,
        "key_lifetime_s": counter.key_lifetime_s,
        "paused": counter.is_paused,
        "problem": None,
    }


def _listed(names: Sequence[str]) -> list[Document]:
    return [_row(item) for item in runtime.run(lambda cluster: cluster.sequences.counters(names))]


def _row(item: Item) -> Document:
    """One damaged counter must not hide the others, and can still be deleted."""
    try:
        return _described(Counter.of(item))
    except ValidationError as error:
        unknown = dict.fromkeys(("start", "next", "key_lifetime_s"))
        return {"name": item[PARTITION_KEY]["S"], **unknown, "paused": False, "problem": error.message}
