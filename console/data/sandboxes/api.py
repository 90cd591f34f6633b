import unicodedata
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.dispatch import receiver
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.catalog.sandboxes import use
from console.cluster.catalog.sandboxes.models import DEFAULT_IDLE_S, Annex, Sandbox
from console.common.changes import allowed
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.serializers import Shape, StrictShape
from console.common.roles import Role, RoleError, audited, requires
from console.data.sandboxes import lifecycle, saves
from console.data.sandboxes.staleness import begin_past_again, set_stale
from storeengine import sandboxes
from storeengine.errors import ResourceNotFoundError
from storeengine.leader.past import MAX_STALE_MS


class SandboxChangeSerializer(StrictShape):
    stale_ms = serializers.IntegerField(
        min_value=0,
        max_value=MAX_STALE_MS,
        required=False,
        help_text="How old every eventually consistent read is. 0 switches that off.",
    )


class NewSandboxSerializer(SandboxChangeSerializer):
    name = serializers.CharField(max_length=80, default="", allow_blank=True, help_text="What it is for.")
    idle_s = serializers.IntegerField(
        min_value=1, max_value=10**9, default=DEFAULT_IDLE_S, help_text="It expires if unused for this long."
    )
    copy_of = serializers.IntegerField(
        min_value=0,
        max_value=10**18,
        default=None,
        allow_null=True,
        help_text="The sandbox to copy, or 0 for the default one.",
    )

    def validate_name(self, name: str) -> str:
        if any(unicodedata.category(sign) == "Cc" for sign in name):
            raise serializers.ValidationError("A name cannot hold line breaks or other control characters.")
        return name

    def validate_copy_of(self, source: int | None) -> int | None:
        if source and not Sandbox.objects.filter(pk=source).exists():
            raise serializers.ValidationError("There is no such sandbox.")
        return source


class SandboxSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField(allow_blank=True)
    owner = serializers.CharField(source="owner.username")
    parent_id = serializers.IntegerField(
        allow_null=True, help_text="The sandbox that it is deleted with, if any."
    )
    created_at = serializers.DateTimeField()
    used_at = serializers.DateTimeField(help_text="Its last request or renewal, to within seconds.")
    saved_at = serializers.DateTimeField(default=None, allow_null=True, help_text="Null if it has no save.")
    idle_s = serializers.IntegerField()
    stale_ms = serializers.IntegerField()
    is_current = serializers.SerializerMethodField(help_text="Whether this call was made inside it.")

    def get_is_current(self, sandbox: Sandbox) -> bool:
        return sandbox.pk == sandboxes.current()


class CreatedSandboxSerializer(SandboxSerializer):
    env = serializers.DictField(
        child=serializers.CharField(), help_text="The variables of `ringside env`. No other reply holds them."
    )


@receiver(allowed)
def _note_use(**_: Any) -> None:
    if sandboxes.current() != sandboxes.DEFAULT:
        use.note([sandboxes.current()])


@route("sandboxes")
@requires(Role.VIEWER, change=Role.OPERATOR)
@audited("sandbox", Sandbox, renew=None)
class SandboxesEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = SandboxSerializer
    queryset = Sandbox.objects.select_related("owner").annotate(
        saved_at=Subquery(Annex.objects.filter(sandbox=OuterRef("pk"), is_save=True).values("created_at"))
    )
    lookup_value_regex = "[0-9]{1,18}"

    def get_queryset(self) -> QuerySet[Sandbox]:
        found = super().get_queryset()
        return found.filter(pk=sandboxes.current()) if self.is_confined else found

    def get_object(self) -> Sandbox:
        pk = int(self.kwargs["pk"])
        if found := self.get_queryset().filter(pk=pk).first():
            return found
        if pk == sandboxes.DEFAULT:
            raise ResourceNotFoundError("The default sandbox can only be copied. Name another one.")
        if self.is_confined:
            raise ResourceNotFoundError(f"This token acts only inside sandbox {sandboxes.current()}.")
        raise ResourceNotFoundError(f"There is no sandbox {pk}. It may have been deleted, or have expired.")

    @extend_schema(summary="List sandboxes, newest first")
    def list(self, request: Request) -> Response:
        return self.paged(self.get_queryset())

    @extend_schema(
        summary="Make a sandbox",
        request=NewSandboxSerializer,
        responses={201: CreatedSandboxSerializer},
        examples=example({"name": "checkout tests"}),
    )
    def create(self, request: Request) -> Response:
        # Before validation, which would tell which other sandboxes exist.
        if self.is_confined and self.body.get("copy_of") != sandboxes.current():
            raise RoleError("A sandbox's token can make only copies of its own sandbox.")
        wanted, parent = self.validated(NewSandboxSerializer, self.body), None
        if self.is_confined:
            own = get_object_or_404(Sandbox, pk=sandboxes.current())
            # A copy's copies belong to the first sandbox too, so that one limit bounds them all.
            parent = own.parent or own
            wanted = {"stale_ms": own.stale_ms, **wanted, "idle_s": min(wanted["idle_s"], own.idle_s)}
        url = request.build_absolute_uri("/").rstrip("/")
        sandbox, env = lifecycle.create(self.user, wanted["name"], url, wanted["idle_s"], parent)
        if wanted["copy_of"] is not None:
            try:
                saves.copy(wanted["copy_of"], sandbox)
            except Exception:
                lifecycle.delete(sandbox)
                raise
        set_stale(sandbox, wanted.get("stale_ms", 0))
        reply = {**SandboxSerializer(sandbox).data, "env": env}
        return Response(reply, status=201, headers={"Cache-Control": "no-store"})

    @extend_schema(summary="Describe a sandbox")
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(SandboxSerializer(self.get_object()).data)

    @extend_schema(
        summary="Make a sandbox's reads stale, or current again",
        request=SandboxChangeSerializer,
        examples=example({"stale_ms": 1000}),
    )
    def partial_update(self, request: Request, pk: str) -> Response:
        sandbox, wanted = self._owned(), self.validated(SandboxChangeSerializer, self.body)
        set_stale(sandbox, wanted.get("stale_ms", sandbox.stale_ms))
        return Response(SandboxSerializer(sandbox).data)

    @extend_schema(summary="Delete a sandbox, with all that it holds")
    def destroy(self, request: Request, pk: str) -> Response:
        lifecycle.delete(self._owned())
        return Response(status=204)

    @extend_schema(
        summary="Save a sandbox, in place of its earlier save", request=None, responses=SandboxSerializer
    )
    @action(["post"], detail=True)
    def save(self, request: Request, pk: str) -> Response:
        saves.save(self._owned())
        return Response(SandboxSerializer(self.get_object()).data)

    @extend_schema(
        summary="Reset a sandbox to its save, or to empty", request=None, responses=SandboxSerializer
    )
    @action(["post"], detail=True)
    def reset(self, request: Request, pk: str) -> Response:
        saves.reset(sandbox := self._owned())
        begin_past_again(sandbox)
        return Response(SandboxSerializer(sandbox).data)

    @extend_schema(summary="Put off a sandbox's expiry, as any request in it does", request=None)
    @action(detail=True, methods=["post"])
    def renew(self, request: Request, pk: str) -> Response:
        Sandbox.objects.filter(pk=self._owned().pk).update(used_at=timezone.now())
        return Response(SandboxSerializer(self.get_object()).data)

    def _owned(self) -> Sandbox:
        """Only its owner or an admin may change a sandbox as a whole."""
        sandbox = self.get_object()
        if sandbox.owner != self.user:
            self.demand(Role.ADMIN)
        use.note([sandbox.pk])
        return sandbox
