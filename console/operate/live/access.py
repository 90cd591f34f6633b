"""Who may open the websocket: any role, as it carries only what a viewer may see."""

from collections.abc import Mapping

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, parse_cookie

from console.access.accounts import tokens
from console.access.accounts.sessions import SessionStore
from storeengine import sandboxes


def is_same_origin(headers: Mapping[str, str]) -> bool:
    """Browsers send cookies to any port of a host, so the port must match too. Scripts send no Origin."""
    if "origin" not in headers:
        return True
    host = headers.get("host", "").lower()
    return headers["origin"].lower() in (f"http://{host}", f"https://{host}")


def is_signed_in(headers: Mapping[str, str]) -> bool:
    """A wrong token is refused even beside a good session, as in the REST API."""
    return home_of(headers) is not None


def home_of(headers: Mapping[str, str]) -> int | None:
    """The sandbox of the token, or for a session the default one. None unless it is signed in."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        found = tokens.find(token.strip())
        return found.sandbox if found else None
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
    return sandboxes.DEFAULT if get_user(request).is_authenticated else None
