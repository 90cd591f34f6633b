"""The pages of shakes. js/lib/refresh.js keeps them live by asking for them again."""

from typing import cast

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from console.common.roles import Role, requires
from console.lab.shakes.models import SavedShake
from console.lab.shakes.reports import page, reading

_SHAKES_TO_A_PAGE = 30


@requires(Role.VIEWER)
def shakes(request: HttpRequest) -> HttpResponse:
    pages = Paginator(reading.briefly(SavedShake.objects.all()), _SHAKES_TO_A_PAGE)
    return render(request, "shakes/list.html", {"page": pages.get_page(request.GET.get("page"))})


@requires(Role.VIEWER)
def shake(request: HttpRequest, pk: str) -> HttpResponse:
    saved, user = get_object_or_404(SavedShake.objects.defer("state"), pk=pk), cast("User", request.user)
    context = page.context(saved, reading.report_for(user, saved))
    return render(request, "shakes/shake.html", context | {"is_in_charge": reading.is_in_charge(user, saved)})
