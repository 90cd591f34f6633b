"""Sign-in, and the pages for users, tokens and keys, which js/accounts/ changes through the REST API."""

from datetime import timedelta
from typing import Any, cast

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, LogoutView
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from console.access.accounts import attempts, keys, tokens
from console.access.accounts.enabling import Accounts
from console.common.roles import Role, audited, has_role, requires, role_of


class _SignInForm(AuthenticationForm):
    wait_s = 0

    def clean(self) -> dict[str, Any]:
        if self.errors:
            # No password will be checked, and that must not pass for a success.
            return self.cleaned_data
        try:
            with attempts.attempt(cast("HttpRequest", self.request), self.cleaned_data["username"]):
                return super().clean()
        except attempts.TooManyAttemptsError as error:
            self.wait_s = error.wait_s
            raise ValidationError(str(error)) from error


@audited("session", post="sign_in")
class SignInPage(LoginView):
    template_name = "sign_in.html"
    form_class = _SignInForm

    def get_redirect_url(self, *_: Any) -> str:
        # Django refuses a long address whole, though the query has no say in where it leads.
        url = self.request.POST.get("next", self.request.GET.get("next", ""))
        is_ours = url.startswith("/") and url_has_allowed_host_and_scheme(url.partition("?")[0], None)
        return url if is_ours else super().get_redirect_url()

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        # A fixed end. Django would count again from each message that the session stores.
        self.request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.wait_s:
            response.status_code = 429
            response["Retry-After"] = str(form.wait_s)
        return response


@requires(Role.VIEWER, change=Role.VIEWER)
class SignOut(LogoutView):
    pass


@login_not_required
@never_cache
@require_safe
def session(request: HttpRequest) -> HttpResponse:
    """Who is signed in now, and the CSRF token, for a page that may be older than the session."""
    user = request.user
    return JsonResponse({"id": str(user.pk or ""), "name": user.get_username(), "token": get_token(request)})


@requires(Role.VIEWER)
@require_safe
def account(request: HttpRequest) -> HttpResponse:
    user = cast("User", request.user)
    return render(request, "accounts/account.html", {"role": role_of(user), "tokens": user.tokens.all()})


@requires(Role.ADMIN)
@require_safe
def user_list(request: HttpRequest) -> HttpResponse:
    people = [(user, role_of(user)) for user in User.objects.order_by("username")]
    context = {"people": people, "tokens": tokens.managed_by(cast("User", request.user))}
    return render(request, "accounts/users.html", {**context, "disabled": Accounts.disabled()})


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
