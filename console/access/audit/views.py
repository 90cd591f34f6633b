from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from console.access.audit.filters import AuditFilterSerializer, matching
from console.access.audit.models import Entry, Outcome, Via
from console.common.roles import Role, requires

PAGE_SIZE = 50


@requires(Role.ADMIN)
@require_safe
def audit(request: HttpRequest) -> HttpResponse:
    filters = AuditFilterSerializer(data=request.GET)
    entries = matching(filters.validated_data) if filters.is_valid() else Entry.objects.none()
    page = Paginator(entries, PAGE_SIZE).get_page(request.GET.get("page"))
    actions = Entry.objects.order_by().values_list("action", flat=True).distinct()
    areas = {action.partition(".")[0] for action in actions} | {filters.validated_data.get("action", "")}
    context = {
        "page": page,
        "rows": [(entry, _in_words(entry.details)) for entry in page],
        "problems": filters.errors,
        "is_filtered": bool(filters.validated_data or filters.errors),
        "areas": sorted(areas - {""}),
        "vias": Via.choices,
        "outcomes": Outcome.choices,
    }
    return render(request, "audit/list.html", context, status=400 if filters.errors else 200)


def _in_words(details: dict[str, Any]) -> list[tuple[str, str]]:
    """`also` comes last, whatever order PostgreSQL keeps."""
    names = sorted(details.keys() - {"about"}, key=lambda name: (name == "also", name))
    return [("values not kept:" if name == "also" else name, _word(details[name])) for name in names]


def _word(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_word, value))
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)
