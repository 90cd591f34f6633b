"""Django's side of `console.processes.web.bodies`: whether a request may send its large body."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from console.common.pages.errors import too_large

UNASKED_BYTES = 256 << 10
"""What anyone may send. No form of a page needs more."""
WITHHELD = "ringside.body_withheld"
LIMIT_HEADER = "Ringside-Body-Limit"


class GoAhead(Exception):
    """A view that declares `checks_before_body` raises this, once sender and length have passed."""

    status = HTTPStatus.CONTINUE

    def __init__(self, limit_bytes: int) -> None:
        self.headers = {LIMIT_HEADER: str(limit_bytes)}


def is_withheld(request: HttpRequest) -> bool:
    return WITHHELD in getattr(request, "scope", ())


class SmallFormsMiddleware(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *rest: Any
    ) -> HttpResponseBase | None:
        if is_withheld(request) and not hasattr(getattr(view, "cls", None), "checks_before_body"):
            return too_large(request, UNASKED_BYTES)
        return None
