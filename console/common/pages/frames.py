from django.views.generic import TemplateView

from console.common.roles import Role, requires


@requires(Role.VIEWER)
class Frame(TemplateView):
    """A page that holds no data of its own. Its scripts fill it from the REST API."""
