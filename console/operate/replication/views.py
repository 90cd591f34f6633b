"""The frames of the Replication and Regions pages and of the Key inspector. Their scripts fill them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from console.cluster.catalog.tables import entries
from console.cluster.web.views import fault_context
from console.common import live_sections
from console.common.roles import Role, requires
from console.data.tables import directory
from console.data.tables.presentation import outline
from storeengine import sandboxes


@require_safe
@requires(Role.VIEWER)
def replication(request: HttpRequest) -> HttpResponse:
    live = live_sections.first_values("flows,demo")
    return _render(request, "page", directory.names(), live=live, **fault_context())


@require_safe
@requires(Role.VIEWER)
def regions(request: HttpRequest) -> HttpResponse:
    names = sorted({table.name for table in entries.in_sandbox(is_global=True, deleting=False)})
    offers_demo = sandboxes.current() == sandboxes.DEFAULT
    return _render(request, "regions", names, offers_demo=offers_demo, **fault_context())


@require_safe
@requires(Role.VIEWER)
def inspector(request: HttpRequest) -> HttpResponse:
    names = directory.names()
    chosen = request.GET.get("table") or next(iter(names), "")
    if chosen not in names:
        return _render(request, "inspector", names)
    return _render(request, "inspector", names, table=outline(directory.identify(chosen).definition))


def _render(request: HttpRequest, page: str, names: list[str], **context: object) -> HttpResponse:
    asked = request.GET.get("table", "")
    unknown = asked if asked not in names else ""
    context |= {"table_names": names, "chosen": asked, "unknown_table": unknown}
    return render(request, f"replication/{page}.html", context)
