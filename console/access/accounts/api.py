"""REST for users, tokens and one's own account."""

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import NotFound, Throttled, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from console.access.accounts import attempts, tokens, users
from console.access.accounts import serializers as shapes
from console.access.accounts.authentication import PageAuthentication
from console.access.accounts.models import Token
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.roles import Role, audited, requires

_USER = shapes.UserSerializer


def _stay_signed_in(request: Request, changed: User) -> None:
    """A new password ends every session but the one that set it."""
    if request.user == changed and isinstance(request.successful_authenticator, PageAuthentication):
        update_session_auth_hash(request, changed)


@route("users")
@requires(Role.ADMIN)
@audited("user")
class UsersEndpoint(Endpoint):
    serializer_class = _USER
    path_parameters = [OpenApiParameter("username", str, "path")]
    lookup_field = "username"
    lookup_value_regex = r"[\w.@+-]{1,150}"

    @extend_schema(summary="List users")
    def list(self, request: Request) -> Response:
        return self.paged(User.objects.order_by("username"))

    @extend_schema(
        summary="Add a user",
        request=shapes.NewUserSerializer,
        examples=example({"username": "ada", "password": "choose your own", "role": "viewer"}),
    )
    def create(self, request: Request) -> Response:
        wanted = self.validated(shapes.NewUserSerializer, self.body)
        user = users.create(wanted["username"], wanted["password"], Role(wanted["role"]))
        return Response(_USER(user).data, status=201)

    @extend_schema(summary="Get a user")
    def retrieve(self, request: Request, username: str) -> Response:
        return Response(_USER(users.find(username)).data)

    @extend_schema(summary="Set a user's role or password", request=shapes.UserChangeSerializer)
    def partial_update(self, request: Request, username: str) -> Response:
        """The last admin keeps that role."""
        user = users.find(username)
        wanted = self.validated(shapes.UserChangeSerializer, self.body, username=user.username)
        role = Role(wanted["role"]) if "role" in wanted else None
        users.change(user, role=role, password=wanted.get("password"), seen=wanted.get("seen"))
        if "password" in wanted:
            _stay_signed_in(request, user)
        return Response(_USER(user).data)

    @extend_schema(summary="Delete a user, with their tokens and keys")
    def destroy(self, request: Request, username: str) -> Response:
        """The last admin cannot be deleted."""
        users.remove(users.find(username))
        return Response(status=204)


@route("me/", get="retrieve")
@route("me/password/", post="change_password")
@requires(Role.VIEWER, change=Role.VIEWER)
@audited("user")
class MeEndpoint(Endpoint):
    @extend_schema(summary="See who you are", tags=["users"], responses=_USER)
    def retrieve(self, request: Request) -> Response:
        return Response(_USER(self.user).data)

    @extend_schema(
        summary="Change your password",
        tags=["users"],
        request=shapes.PasswordChangeSerializer,
        responses={204: None},
    )
    def change_password(self, request: Request) -> Response:
        """Your other sessions end. A wrong `current_password` counts as a failed sign-in."""
        wanted = self.validated(shapes.PasswordChangeSerializer, self.body, username=self.user.username)
        try:
            with attempts.attempt(request, self.user.username):
                if not self.user.check_password(wanted["current_password"]):
                    raise ValidationError({"current_password": ["This is not your password."]})
        except attempts.TooManyAttemptsError as error:
            raise Throttled(error.wait_s, "Too many wrong passwords.") from error
        users.change(self.user, password=wanted["password"])
        _stay_signed_in(request, self.user)
        return Response(status=204)


@route("tokens")
@requires(Role.VIEWER, change=Role.VIEWER)
@audited("token", Token, destroy="revoke")
class TokensEndpoint(Endpoint):
    serializer_class = shapes.TokenSerializer
    lookup_field = "id"
    lookup_value_regex = "[0-9]{1,18}"
    follows_switch = True

    @extend_schema(summary="List your tokens or, as an admin, everyone's")
    def list(self, request: Request) -> Response:
        return self.paged(tokens.managed_by(self.user))

    @extend_schema(
        summary="Make a token",
        request=shapes.NewTokenSerializer,
        responses={201: shapes.IssuedTokenSerializer},
        examples=example({"name": "nightly drills"}),
    )
    def create(self, request: Request) -> Response:
        """It acts as its user, with whatever role that user has at the time."""
        wanted = self.validated(shapes.NewTokenSerializer, self.body)
        username = wanted.get("user", self.user.username)
        if username != self.user.username:
            self.demand(Role.ADMIN)
        token, secret = tokens.issue(users.find(username), wanted["name"])
        issued = {**shapes.TokenSerializer(token).data, "token": secret}
        return Response(issued, status=201, headers={"Cache-Control": "no-store"})

    @extend_schema(summary="Revoke a token", parameters=[OpenApiParameter("id", int, "path")])
    def destroy(self, request: Request, **path: str) -> Response:
        deleted, _ = tokens.managed_by(self.user).filter(pk=path["id"]).delete()
        if not deleted:
            raise NotFound("There is no such token.")
        return Response(status=204)
