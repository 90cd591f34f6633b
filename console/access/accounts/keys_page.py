from typing import cast

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from console.access.accounts import keys
from console.common.roles import Role, has_role, requires


@requires(Role.VIEWER)
@require_safe
def key_list(request: HttpRequest) -> HttpResponse:
    user = cast("User", request.user)
    context = {
        "keys": [(key, keys.access_of(key).name) for key in keys.managed_by(user)],
        "owners": User.objects.order_by("username") if has_role(user, Role.ADMIN) else (),
        "any_key": settings.RINGSIDE_ANY_KEY,
    }
    return render(request, "accounts/keys.html", context)
