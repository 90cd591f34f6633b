"""Lets whoever took the control database down bring it back, though tokens and sessions are kept there.

This process remembers a digest of the credentials that set such a fault. They unlock nothing but the
end of that fault; the request is then authenticated as any other.
"""

import hashlib

from django.conf import settings
from django.utils import timezone
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request

from console.cluster.faults.ending import end
from console.cluster.models import Fault

_setters: dict[int, tuple[bytes, Fault]] = {}


def remember(request: Request, fault: Fault) -> None:
    if fault.settings.get("process") == "control":
        for fault_id, (_, earlier) in list(_setters.items()):
            if earlier.ends_at <= timezone.now():
                _setters.pop(fault_id, None)
        _setters[fault.id] = _digest(request), fault


def lift(request: Request, fault_id: int | None = None) -> None:
    """End the outage with this id, or every one, if the request's sender set it."""
    for digest, fault in list(_setters.values()):
        if fault_id in (None, fault.id) and digest == _digest(request) and fault.ends_at > timezone.now():
            if not _bearer(request):
                SessionAuthentication().enforce_csrf(request)
            end(fault)
            _setters.pop(fault.id, None)


def _bearer(request: Request) -> str:
    header = request.headers.get("Authorization", "")
    return header if header.lower().startswith("bearer ") else ""


def _digest(request: Request) -> bytes:
    secret = _bearer(request) or "session " + request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
    return hashlib.sha256(secret.encode(errors="replace")).digest()
