"""The Designer's pages. They are frames, which js/designs/ fills from the REST API."""

from typing import Any

from django.http import Http404
from django.views.generic import TemplateView

from console.common.roles import Role, requires
from console.designer.designs import storage
from storeengine.errors import ResourceNotFoundError


def _load(design_id: str) -> storage.Saved:
    try:
        return storage.load(design_id)
    except ResourceNotFoundError as error:
        raise Http404 from error


@requires(Role.VIEWER)
class EditorPage(TemplateView):
    template_name = "designs/editor.html"

    def get_context_data(self, **named: Any) -> dict[str, Any]:
        return {"saved": _load(named["id"])}


@requires(Role.VIEWER)
class ComparisonPage(TemplateView):
    template_name = "designs/comparison.html"

    def get_context_data(self, **named: Any) -> dict[str, Any]:
        return {"left": _load(named["id"]), "right": _load(named["other"])}
