"""The faults' REST endpoints."""

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster import faults
from console.cluster.fault_kinds import KINDS, SANDBOX_KINDS
from console.cluster.faults import outages, shapes
from console.cluster.faults.bodies import validate
from console.cluster.models import Fault
from console.common.rest.base import Endpoint, route
from console.common.roles import Role, RoleError, audited, requires

_EXAMPLES = [
    OpenApiExample(KINDS[str(body["kind"])].label, {**body, "seconds": 30}, request_only=True)
    for body in (
        {"kind": "crash", "node": "n1"},
        {"kind": "freeze", "process": "engine"},
        {"kind": "wipe", "node": "n1"},
        {"kind": "split", "zone": "a"},
        {"kind": "throttle", "operations": "writes"},
    )
]


@route("faults")
@requires(Role.VIEWER, change=Role.OPERATOR, preview=Role.VIEWER)
@audited("fault", Fault, create="start", destroy="end")
class FaultsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = shapes.FaultSerializer
    queryset = Fault.objects.all()
    lookup_value_regex = "[0-9]{1,18}"

    def get_queryset(self) -> QuerySet[Fault]:
        return Fault.felt()

    def perform_authentication(self, request: Request) -> None:
        if self.action in ("destroy", "heal"):
            outages.lift(request, int(self.kwargs["pk"]) if "pk" in self.kwargs else None)
        super().perform_authentication(request)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, faults.FaultError):
            exc = ValidationError({exc.field: [exc.message]})
        return super().handle_exception(exc)

    @extend_schema(
        summary="List faults, by default those in force", parameters=[shapes.FaultFilterSerializer]
    )
    def list(self, request: Request) -> Response:
        state = self.validated(shapes.FaultFilterSerializer, request.query_params)["state"]
        every, standing = self.get_queryset(), faults.in_force()
        return self.paged(
            {"in_force": standing, "ended": every.exclude(id__in=standing), "all": every}[state]
        )

    @extend_schema(summary="Start a fault", request=shapes.NewFaultSerializer, examples=_EXAMPLES)
    def create(self, request: Request) -> Response:
        """Answers once the fault is in force. It ends by itself after `seconds`."""
        # Checked first, so that a body cannot bring `owner` or `expendable`.
        body = validate(self.body)
        self._demand_reach(body["kind"])
        fault = faults.start(**body, started_by=request.user.get_username())
        outages.remember(request, fault)
        # The audit cannot look it up if it has frozen the control database.
        request._request.audited_row = fault  # type: ignore[attr-defined]
        return Response(self.get_serializer(fault).data, status=201)

    @extend_schema(summary="Get a fault, in force or ended")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(summary="End a fault now")
    def destroy(self, request: Request, pk: str) -> Response:
        fault = self.get_object()
        self._demand_reach(fault.kind)
        faults.end(fault)
        return Response(status=204)

    @extend_schema(summary="End every fault now", responses={204: None})
    @action(detail=False, methods=["post"])
    def heal(self, request: Request) -> Response:
        """Other sandboxes keep their own. A sandbox's token ends only that sandbox's."""
        if self.is_confined:
            faults.end_own()
        else:
            faults.end_felt()
        return Response(status=204)

    @extend_schema(
        summary="See what a fault would do, without setting it",
        request=shapes.NewFaultSerializer,
        responses=shapes.FaultPreviewSerializer,
        examples=_EXAMPLES,
    )
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        self._demand_reach(validate(self.body)["kind"])
        return Response(faults.preview(self.body))

    @extend_schema(summary="List the kinds of fault", responses=shapes.FaultKindSerializer(many=True))
    @action(detail=False, serializer_class=shapes.FaultKindSerializer)
    def kinds(self, request: Request) -> Response:
        return self.paged(tuple(KINDS.values()))

    def _demand_reach(self, kind: str) -> None:
        if self.is_confined and kind not in SANDBOX_KINDS:
            raise RoleError(f"`{kind}` acts on every sandbox, and this token acts only inside its own.")
