"""The frames of the Replication page and the Key inspector. js/replication/ and js/inspector/ fill them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from console.accounts.roles import Role, requires
from console.cluster.views import fault_context
from console.live import sections
from console.tables import directory
from console.tables.presentation import outline


@require_safe
@requires(Role.VIEWER)
def replication(request: HttpRequest) -> HttpResponse:
    live = {section.name: section.read() for section in (sections.FLOWS, sections.DEMO)}
    return _render(request, "page", directory.names(), live=live, **fault_context())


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
