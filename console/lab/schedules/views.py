from typing import Any

from django.views.generic import TemplateView

from console.common.roles import Role, requires
from console.lab.drills import library
from console.lab.schedules.serializers import time_zones


@requires(Role.VIEWER)
class SchedulesPage(TemplateView):
    """js/schedules/ fills it from the REST API."""

    template_name = "schedules/list.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return {"drills": [entry.name for entry in library.entries()], "time_zones": time_zones()}
