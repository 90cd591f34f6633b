from functools import cache
from typing import Any, NoReturn

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint
from console.common.roles import Role, requires


@cache
def _schema() -> Any:
    """It takes seconds to work out, and cannot change while the process runs."""
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


@extend_schema(exclude=True)
@requires(Role.VIEWER)
class SchemaEndpoint(Endpoint):
    def retrieve(self, request: Request) -> Response:
        return Response(_schema())


@extend_schema(exclude=True)
@requires(Role.VIEWER, change=Role.VIEWER)
class UnknownEndpoint(Endpoint):
    """Every other path, so that a stranger gets 401 there too."""

    def retrieve(self, request: Request) -> NoReturn:
        raise NotFound("There is no such endpoint. Paths end with a slash, and schema/ lists them.")

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> NoReturn:
        self.retrieve(request)
