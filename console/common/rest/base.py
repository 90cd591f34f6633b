from collections.abc import Callable, Sequence
from typing import Any, cast

from django.contrib.auth.models import User
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.viewsets import GenericViewSet

from console.common import roles
from console.common.changes import announce, changed_nothing
from console.common.pages import large_bodies
from console.common.rest.parsers import ObjectParser, UploadParser
from storeengine.items.types import Document


class Endpoint(GenericViewSet[Any]):
    """Every REST view is one of these, so who may do what is checked here alone. See `roles.requires`."""

    permission_classes = [IsAuthenticated]
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]
    checks_before_body = True

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """Sender, role and length are checked before any of the body is read."""
        super().initial(request, *args, **kwargs)
        parser = cast("ObjectParser | UploadParser", self.get_parsers()[0])
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > parser.max_bytes:
            raise parser.too_large()
        if large_bodies.is_withheld(request._request):
            changed_nothing(request._request)
            raise large_bodies.GoAhead(parser.max_bytes)
        announce(request._request)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        # The audit reads the body from here, as a view that fails leaves no reply to find it by.
        request._request.rest_request = request  # type: ignore[attr-defined]
        # A method that the route lacks gets its 405 from whoever may read the route.
        method = request.method if self.action else "GET"
        roles.demand(request._request, roles.role_needed(type(self), method, self.action))

    def demand(self, role: roles.Role) -> None:
        """For an action that needs a higher role for some requests than for others."""
        roles.demand(self.request._request, role)
        announce(self.request._request)

    @property
    def user(self) -> User:
        return cast("User", self.request.user)

    @property
    def body(self) -> Document:
        """The parser lets only an object through."""
        return cast("Document", self.request.data)

    def validated(self, shape: type[BaseSerializer[Any]], data: Any) -> Document:
        serializer = shape(data=data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def paged(self, rows: Any, expand: Callable[[Sequence[Any]], Sequence[Any]] | None = None) -> Response:
        """One page of `rows`. `expand` turns that page into results, in place of the view's serializer."""
        page = self.paginate_queryset(rows) or []
        results = expand(page) if expand else self.get_serializer(page, many=True).data
        return self.get_paginated_response(results)
