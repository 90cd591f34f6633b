"""The console's switch between sandboxes.

A cookie chooses the sandbox of the next page. A page then names its own in every request, so that switching
in one tab never turns another tab's actions on a table of the same name elsewhere.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject

from console.cluster.catalog.sandboxes.models import Sandbox
from console.common.pages.errors import not_found
from storeengine import sandboxes

COOKIE = f"ringside_sandbox_{settings.RINGSIDE_PORT}"
MAX_OFFERED = 20


class SwitchMiddleware(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *rest: Any
    ) -> HttpResponseBase | None:
        endpoint = getattr(view, "cls", None)
        follows = not endpoint or endpoint.in_sandboxes or endpoint.follows_switch
        if "Authorization" in request.headers or not follows:
            return None
        named = request.headers.get("Ringside-Sandbox") or (None if endpoint else request.POST.get("sandbox"))
        chosen = named or request.COOKIES.get(COOKIE, "")
        if chosen in ("", str(sandboxes.DEFAULT)):
            return None
        if chosen.isdecimal() and len(chosen) <= 18 and _may_exist(int(chosen)):
            sandboxes.enter(int(chosen))
        elif named:
            return not_found(
                request, LookupError(), "This page's sandbox has been deleted. Nothing was changed."
            )
        else:
            request.has_lost_sandbox = True  # type: ignore[attr-defined]
        return None


def _may_exist(sandbox: int) -> bool:
    # The view meets the outage too, and says so.
    with suppress(InterfaceError, OperationalError):
        return Sandbox.objects.filter(pk=sandbox).exists()
    return True


def switch(request: HttpRequest) -> dict[str, object]:
    """For the frame of every page. It is worked out on use, so other pages need no database."""

    def describe() -> dict[str, object]:
        offered = list(Sandbox.objects.all()[:MAX_OFFERED])
        current = Sandbox.objects.filter(pk=sandboxes.current()).first() if offered else None
        if current and current not in offered:
            offered.append(current)
        is_gone = getattr(request, "has_lost_sandbox", False)
        return {"offered": offered, "current": current, "is_gone": is_gone, "cookie": COOKIE}

    return {"switch": SimpleLazyObject(describe)}
