from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.generic import TemplateView

from console.common.live_sections import WINDOWS_S, parse_window
from console.common.roles import Role, requires
from console.data.leaderless.inbox import leaderless_tables
from console.data.regions import losses
from storeengine import sandboxes


@requires(Role.VIEWER)
class ConflictsPage(TemplateView):
    """The frame. js/leaderless/conflicts.js and js/regions/lost.js fill it from the REST API."""

    template_name = "leaderless/conflicts.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            window_s = parse_window(request.GET.get("window"))
        except ValueError:
            return redirect("leaderless:conflicts")
        leaderless, replicated = {table.name for table in leaderless_tables()}, losses.table_names()
        tables = sorted(leaderless | replicated)
        chosen = request.GET.get("table", "")
        if chosen and chosen not in tables:
            raise Http404
        return super().get(
            request,
            tables=tables,
            shows_leaderless=chosen in leaderless if chosen else bool(leaderless),
            shows_global=chosen in replicated if chosen else bool(replicated),
            has_global=bool(replicated),
            offers_demo=sandboxes.current() == sandboxes.DEFAULT,
            filters={"table": chosen, "window_s": window_s},
            window_s=window_s,
            window_label=WINDOWS_S[window_s],
            windows=WINDOWS_S,
        )
