import ipaddress
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    return origin(str(request.META.get("REMOTE_ADDR", "")), request.headers.get("X-Forwarded-For", ""))


def origin(peer: str, forwarded_for: str) -> str:
    """Where a request came from. A client can write X-Forwarded-For, so only our proxies' entries count."""
    forwarded = forwarded_for.split(",")
    if 0 < settings.RINGSIDE_PROXIES <= len(forwarded):
        with suppress(ValueError):
            return str(ipaddress.ip_address(forwarded[-settings.RINGSIDE_PROXIES].strip().partition("%")[0]))
    return peer
