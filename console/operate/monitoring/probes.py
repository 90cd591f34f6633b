"""Whether `web` is alive, and whether it can serve. `api` has its own pair, in `storeengine.wire.app`."""

from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe

from console.cluster.models import Range
from console.common import pool

_Handler = Callable[[HttpRequest], HttpResponseBase]


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    return _plain(200, "alive")


@login_not_required
@require_safe
def readyz(request: HttpRequest) -> HttpResponse:
    """Nodes are not asked: the console is needed most when they are down."""
    try:
        with pool.borrowed():
            Range.objects.exists()
    except (Error, pool.PoolBusyError):
        return _plain(503, "not ready: the control database does not answer, or is not migrated")
    return _plain(200, "ready")


VIEWS: dict[str, _Handler] = {"/healthz": healthz, "/readyz": readyz}


def answer_first(get_response: _Handler) -> _Handler:
    """A balancer probes by IP address over plain HTTP, which later middleware would refuse or redirect."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        return VIEWS.get(request.path_info, get_response)(request)

    return middleware


def _plain(status: int, text: str) -> HttpResponse:
    headers = {"Cache-Control": "no-store"}
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain", headers=headers)
