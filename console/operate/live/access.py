"""Who may open the websocket: any role, as it carries only what a viewer may see."""

from collections.abc import Mapping

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, parse_cookie

from console.access.accounts.sessions import SessionStore
from console.access.accounts.tokens import user_for_token


def is_same_origin(headers: Mapping[str, str]) -> bool:
    """Browsers send cookies to any port of a host, so the port must match too. Scripts send no Origin."""
    if "origin" not in headers:
        return True
    host = headers.get("host", "").lower()
    return headers["origin"].lower() in (f"http://{host}", f"https://{host}")


def is_signed_in(headers: Mapping[str, str]) -> bool:
    """A wrong token is refused even beside a good session, as in the REST API."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return user_for_token(token.strip()) is not None
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
    return get_user(request).is_authenticated
