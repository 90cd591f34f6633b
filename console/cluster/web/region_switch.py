"""The Region of a request to the console or the REST API.

`?region=` names it. Without that, the console's switch works as the one between sandboxes does: a cookie
chooses the Region of the next page, and a page names its own in every request.
"""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject

from console.cluster.catalog import region_list
from console.common.pages.errors import not_found
from storeengine import regions
from storeengine.errors import ValidationError

COOKIE = f"ringside_region_{settings.RINGSIDE_PORT}"


class RegionMiddleware(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *rest: Any
    ) -> HttpResponseBase | None:
        endpoint = getattr(view, "cls", None)
        if endpoint and not (endpoint.in_sandboxes or endpoint.follows_switch):
            return None
        named = (
            request.GET.get("region")
            or request.headers.get("Ringside-Region")
            or (None if endpoint else request.POST.get("in_region"))
        )
        remembered = None if "Authorization" in request.headers else request.COOKIES.get(COOKIE)
        if not (chosen := named or remembered):
            return None
        try:
            regions.enter(region_list.find(chosen))
        except (InterfaceError, OperationalError):
            # The view meets the outage too, and says so.
            regions.enter(chosen)
        except ValidationError as error:
            if named and endpoint:
                # It lists the Regions, so the endpoint raises it once it knows the sender.
                request.refusal = error  # type: ignore[attr-defined]
            elif named:
                return not_found(request, error, "This cluster has no such Region. Nothing was changed.")
        return None


def switch(request: HttpRequest) -> dict[str, object]:
    """For the frame of every page. It is worked out on use, so other pages need no database."""

    def describe() -> dict[str, object]:
        current = region_list.name_of(regions.current())
        return {"offered": region_list.names(), "current": current, "cookie": COOKIE}

    return {"region_switch": SimpleLazyObject(describe)}
