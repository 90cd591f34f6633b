from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from console.common.roles import Role, requires
from console.operate.scrub.models import Scrub


@requires(Role.VIEWER)
@require_safe
def scrub_list(request: HttpRequest) -> HttpResponse:
    context = {"scrubs": list(Scrub.objects.all()), "every_hours": settings.RINGSIDE_SCRUB_EVERY_HOURS}
    return render(request, "scrub/list.html", context)
