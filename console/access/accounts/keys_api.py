"""REST for AWS keys."""

from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from console.access.accounts import keys, users
from console.access.accounts.models import AccessKey
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.serializers import Shape, StrictShape
from console.common.roles import Role, audited, requires
from storeengine.wire.keys import Access

_BAD_NAME = "A table's name has 3 to 255 letters, digits and _ . -, and no wildcard."


class NewAccessKeySerializer(StrictShape):
    name = serializers.CharField(max_length=80, help_text="What it is for.")
    read_only = serializers.BooleanField(default=False)  # type: ignore[assignment]
    tables = serializers.ListField(
        child=serializers.RegexField("^[A-Za-z0-9_.-]{3,255}$", error_messages={"invalid": _BAD_NAME}),
        min_length=1,
        max_length=keys.MAX_TABLES,
        allow_null=True,
        default=None,
        help_text="The only tables that it may use. They need not exist yet. Null for all tables and queues.",
    )
    user = serializers.CharField(required=False, max_length=150, help_text="An admin may name another user.")


class AccessKeySerializer(Shape):
    access_key_id = serializers.CharField()
    name = serializers.CharField()
    user = serializers.CharField(source="user.username")
    enabled = serializers.BooleanField(help_text="False from a restore until it is enabled.")
    read_only = serializers.BooleanField()  # type: ignore[assignment]
    access = serializers.SerializerMethodField(help_text="What it may do now, given its owner's role.")
    tables = serializers.ListField(child=serializers.CharField(), allow_null=True)
    created_at = serializers.DateTimeField()

    @extend_schema_field(serializers.ChoiceField([access.name.lower() for access in Access]))
    def get_access(self, key: AccessKey) -> str:
        return keys.access_of(key).name.lower()


class IssuedAccessKeySerializer(AccessKeySerializer):
    secret_access_key = serializers.CharField(source="secret", help_text="No other reply holds it.")


@route("keys")
@requires(Role.VIEWER, change=Role.VIEWER)
@audited("key", AccessKey, "access_key_id", destroy="revoke")
class KeysEndpoint(Endpoint):
    serializer_class = AccessKeySerializer
    lookup_field = "access_key_id"
    lookup_value_regex = "[A-Za-z0-9_-]{1,128}"
    follows_switch = True

    @extend_schema(summary="List your AWS keys or, as an admin, everyone's")
    def list(self, request: Request) -> Response:
        return self.paged(keys.managed_by(self.user))

    @extend_schema(
        summary="Make an AWS key",
        request=NewAccessKeySerializer,
        responses={201: IssuedAccessKeySerializer},
        examples=example({"name": "reports", "read_only": True, "tables": ["Shop"]}),
    )
    def create(self, request: Request) -> Response:
        """It never does more than its owner's role allows at the time."""
        wanted = self.validated(NewAccessKeySerializer, self.body)
        username = wanted.pop("user", self.user.username)
        if username != self.user.username:
            self.demand(Role.ADMIN)
        issued = IssuedAccessKeySerializer(keys.issue(users.find(username), **wanted))
        return Response(issued.data, status=201, headers={"Cache-Control": "no-store"})

    @extend_schema(summary="Revoke an AWS key", parameters=[OpenApiParameter("access_key_id", str, "path")])
    def destroy(self, request: Request, access_key_id: str) -> Response:
        deleted, _ = keys.managed_by(self.user).filter(access_key_id=access_key_id).delete()
        if not deleted:
            raise NotFound("There is no such key.")
        return Response(status=204)
