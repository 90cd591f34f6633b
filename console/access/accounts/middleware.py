from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponseBase

from console.common.changes import announce
from console.common.pages.errors import control_database_down, forbidden
from console.common.roles import RoleError, demand, role_needed

_OUTAGES = (InterfaceError, OperationalError)


class SignInMiddleware(LoginRequiredMiddleware):
    """Requires sign-in and the page's role. Answers 503 while the control database is down.

    REST endpoints opt out, as they take tokens too, and make the same check in `console.common.rest.base`.
    """

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *rest: Any
    ) -> HttpResponseBase | None:
        if not getattr(view, "login_required", True):
            return None
        # Django calls process_exception only for a view's own errors.
        try:
            if not request.user.is_authenticated:
                return self.handle_no_permission(request, view)
            demand(request, role_needed(view, request.method))
        except RoleError as error:
            return forbidden(request, error)
        except _OUTAGES as error:
            return self.process_exception(request, error)
        announce(request)
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponseBase | None:
        return control_database_down(request) if isinstance(exception, _OUTAGES) else None
