"""The frame of the page. js/backups/list.js fills it from the REST API."""

from typing import Any

from django.views.generic import TemplateView

from console.cluster.catalog.tables import entries
from console.common.roles import Role, requires
from console.data.tables import directory


@requires(Role.VIEWER)
class ListPage(TemplateView):
    template_name = "backups/list.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        recovered = [table.name for table in entries.load(has_recovery=True, deleting=False)]
        asked = {name: self.request.GET.get(name, "") for name in ("table", "restore")}
        return {"facts": {"tables": directory.names(), "recovered": recovered, **asked}}
