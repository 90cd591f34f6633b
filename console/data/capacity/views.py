from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from console.common.live_sections import WINDOWS_S, parse_window
from console.common.roles import Role, requires
from console.data.tables.views import TablePage


@requires(Role.VIEWER)
class MetricsPage(TablePage):
    """The frame. js/capacity/ fills it from the REST API."""

    template_name = "capacity/table.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            window_s = parse_window(request.GET.get("window"))
        except ValueError:
            return redirect("capacity:table", kwargs["name"])
        return super().get(request, window_s=window_s, window_label=WINDOWS_S[window_s], windows=WINDOWS_S)
