"""The frame of the page. js/backups/list.js fills it from the REST API."""

from typing import Any

from django.views.generic import TemplateView

from console.common.roles import Role, requires
from console.data.tables import directory


@requires(Role.VIEWER)
class ListPage(TemplateView):
    template_name = "backups/list.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return {"facts": {"tables": directory.names(), "table": self.request.GET.get("table", "")}}
