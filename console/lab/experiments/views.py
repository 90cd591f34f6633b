"""The experiments' pages. They are frames, which js/experiments/ fills from the REST API."""

from typing import Any

from django.http import Http404
from django.views.generic import TemplateView

from console.common.roles import Role, requires
from console.lab.experiments import library
from storeengine.errors import ResourceNotFoundError


@requires(Role.VIEWER)
class ListPage(TemplateView):
    template_name = "experiments/list.html"


@requires(Role.VIEWER)
class ExperimentPage(TemplateView):
    template_name = "experiments/experiment.html"

    def get_context_data(self, **named: Any) -> dict[str, Any]:
        try:
            experiment = library.find(named["name"])
        except ResourceNotFoundError as error:
            raise Http404 from error
        later = (one for one in library.experiments() if one.number > experiment.number)
        return {"experiment": experiment, "next": next(later, None)}
