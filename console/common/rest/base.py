from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any, TypeVar, cast

from django.contrib.auth.models import User
from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import BaseSerializer
from rest_framework.viewsets import GenericViewSet

from console.common import roles
from console.common.changes import announce, changed_nothing
from console.common.pages import large_bodies
from console.common.rest.parsers import ObjectParser, UploadParser
from storeengine import authors, sandboxes
from storeengine.items.types import Document

_Class = TypeVar("_Class", bound="type[Endpoint]")


class Endpoint(GenericViewSet[Any]):
    """Every REST view is one of these, so who may do what is checked here alone. See `roles.requires`."""

    permission_classes = [IsAuthenticated]
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]
    checks_before_body = True
    in_sandboxes = False
    """Whether all that it shows and changes is the current sandbox's. Only then may its token use it."""
    follows_switch = False
    """Whether a page's calls act in the sandbox that it shows, though the endpoint is not `in_sandboxes`."""
    path_parameters: Sequence[OpenApiParameter] = ()
    """For OpenAPI. Each describes the routes that have it in their path."""
    routes: dict[str, dict[str, Any]]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """Sender, role and length are checked before any of the body is read."""
        super().initial(request, *args, **kwargs)
        if refusal := getattr(request, "refusal", None):
            raise refusal
        parser = cast("ObjectParser | UploadParser", self.get_parsers()[0])
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > parser.max_bytes:
            raise parser.too_large()
        if large_bodies.is_withheld(request._request):
            changed_nothing(request._request)
            raise large_bodies.GoAhead(parser.max_bytes)
        announce(request._request)
        authors.enter(self._author())

    def _author(self) -> authors.Author:
        """Of whatever the request writes to a table with history."""
        auditing = roles.auditing_of(type(self))
        action = auditing.action_of(self.action) if auditing and self.action else None
        kind = "rest" if self.request.auth else "console"
        return authors.Author(kind, operation=action or "", user=self.user.get_username())

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        # The audit reads the body from here, as a view that fails leaves no reply to find it by.
        request._request.rest_request = request  # type: ignore[attr-defined]
        if self.is_confined and not self.in_sandboxes:
            raise roles.RoleError("This token acts only inside its sandbox.")
        # A method that the route lacks gets its 405 from whoever may read the route.
        method = request.method if self.action else "GET"
        roles.demand(request._request, self._eased(roles.role_needed(type(self), method, self.action)))

    def demand(self, role: roles.Role, audited_as: str | None = None) -> None:
        """For an action that needs a higher role, or another name in the audit, for some requests."""
        self.request._request.audited_as = audited_as  # type: ignore[attr-defined]
        roles.demand(self.request._request, self._eased(role))
        announce(self.request._request)

    def _eased(self, role: roles.Role) -> roles.Role:
        """An operator's token does an admin's work in that operator's own sandbox."""
        if role is roles.Role.ADMIN and self.is_confined and not roles.has_role(self.user, role):
            owned = self.user.sandboxes.filter(pk=sandboxes.current())
            return roles.Role.OPERATOR if owned.exists() else role
        return role

    @property
    def is_confined(self) -> bool:
        """Whether the request has a sandbox's token."""
        return bool(getattr(self.request.auth, "sandbox", None))

    @property
    def user(self) -> User:
        return cast("User", self.request.user)

    @property
    def body(self) -> Document:
        """The parser lets only an object through."""
        return cast("Document", self.request.data)

    def validated(self, shape: type[BaseSerializer[Any]], data: Any, **context: Any) -> Document:
        serializer = shape(data=data, context=context)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def paged(self, rows: Any, expand: Callable[[Sequence[Any]], Sequence[Any]] | None = None) -> Response:
        """One page of `rows`. `expand` turns that page into results, in place of the view's serializer."""
        page = self.paginate_queryset(rows) or []
        results = expand(page) if expand else self.get_serializer(page, many=True).data
        return self.get_paginated_response(results)


def route(where: str, /, **handlers: str) -> Callable[[_Class], _Class]:
    """Serve an endpoint under /api/v1/, with the name of a handler for each HTTP method.

    Without handlers, `where` is a collection, and DRF's router gives it the usual paths.
    """

    def declare(endpoint: _Class) -> _Class:
        endpoint.routes = {where: handlers, **vars(endpoint).get("routes", {})}
        return endpoint

    return declare


def routes_in(module: str) -> Iterator[URLPattern]:
    router = SimpleRouter()
    for endpoint in vars(import_module(module)).values():
        if isinstance(endpoint, type) and endpoint.__module__ == module:
            for where, handlers in vars(endpoint).get("routes", {}).items():
                if handlers:
                    yield path(where, cast("type[Endpoint]", endpoint).as_view(handlers))
                else:
                    router.register(where, endpoint, where)
    yield from cast("list[URLPattern]", router.urls)
