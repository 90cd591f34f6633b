"""How views tell the audit of a change."""

from django.dispatch import Signal
from django.http import HttpRequest

allowed = Signal()


def announce(request: HttpRequest) -> None:
    """Call it once the request is allowed, and before it changes anything."""
    allowed.send(None, request=request)


def changed_nothing(request: HttpRequest) -> None:
    """For a form that redirects although it failed."""
    request.changed_nothing = True  # type: ignore[attr-defined]
