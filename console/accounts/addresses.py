import ipaddress
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """Where a request came from. A client can write X-Forwarded-For, so only our proxies' entries count."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    if 0 < settings.RINGSIDE_PROXIES <= len(forwarded):
        with suppress(ValueError):
            return str(ipaddress.ip_address(forwarded[-settings.RINGSIDE_PROXIES].strip().partition("%")[0]))
    return str(request.META.get("REMOTE_ADDR", ""))
