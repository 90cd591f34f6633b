"""Celery's settings for each kind of broker, so that none is waited for once it has gone silent."""

import socket
import ssl
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.core.exceptions import ImproperlyConfigured

from storeengine.nodes.silence import SILENCE_S

_NAMES = {
    "TCP_KEEPIDLE": SILENCE_S,
    "TCP_KEEPINTVL": 1,
    "TCP_KEEPCNT": 3,
    "TCP_USER_TIMEOUT": SILENCE_S * 1000,
}
# Not every system has them all.
_TCP_OPTIONS = {getattr(socket, name): value for name, value in _NAMES.items() if hasattr(socket, name)}

_CONTROL = {"use_notify": True, "notify_throttle_interval_ms": 0, "wait_time_seconds": 0}
_AMQP = {"socket_settings": _TCP_OPTIONS}
_REDIS = {
    "socket_connect_timeout": SILENCE_S,
    "socket_timeout": SILENCE_S,
    "socket_keepalive": True,
    "socket_keepalive_options": _TCP_OPTIONS,
}
_TRANSPORT_OPTIONS: dict[str, dict[str, Any]] = {
    "redis": _REDIS,
    "rediss": _REDIS,
    "amqp": _AMQP,
    "amqps": _AMQP,
}
# Left alone, Kombu checks no certificate of Redis, and no host name of RabbitMQ.
_TLS: dict[str, dict[str, Any]] = {
    "rediss": {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
    "amqps": {"server_hostname": None},
}


def checked_url(url: str) -> str:
    """No message quotes the URL. Kombu's would show a piece of a password that is not percent-encoded."""
    if not url:
        return url
    scheme = url.partition("://")[0]
    if scheme not in _TRANSPORT_OPTIONS:
        raise ImproperlyConfigured(
            "RINGSIDE_BROKER_URL must start with redis://, rediss://, amqp:// or amqps://."
        )
    if not _is_well_formed(url):
        raise ImproperlyConfigured(
            f"RINGSIDE_BROKER_URL must be one URL such as {scheme}://USER:PASSWORD@HOST:PORT/NAME, "
            "with a number for the port, and special characters percent-encoded."
        )
    # Kombu would put such options in place of _TLS. Only Redis's client checks everything by default.
    if scheme == "amqps" and any(name.startswith("ssl") for name in parse_qs(urlsplit(url).query)):
        raise ImproperlyConfigured(
            "RINGSIDE_BROKER_URL takes no ssl options with amqps://. Name a private CA in SSL_CERT_FILE."
        )
    if scheme.startswith("redis") and find_spec("redis") is None:
        raise ImproperlyConfigured("RINGSIDE_BROKER_URL names Redis. Run `pip install redis` first.")
    return url


def broker_settings(url: str) -> dict[str, Any]:
    """Without a URL, the queue is in the control database."""
    scheme = url.partition("://")[0]
    return {
        # Unlike broker_url, these two are not overridden by another project's CELERY_BROKER_URL.
        "broker_read_url": url or "pgmq://control",
        "broker_write_url": url or "pgmq://control",
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        # A sender connects for each message and tries once, so it never waits on a dead connection.
        "broker_pool_limit": 0,
        "broker_transport_options": {"max_retries": 0, **(_TRANSPORT_OPTIONS[scheme] if url else _CONTROL)},
        "broker_transport": None if url else "console.common.jobs.transport:Transport",
        # A copy, as Kombu writes the URL's host in place of the None.
        "broker_use_ssl": dict(_TLS.get(scheme, {})) or False,
    }


def _is_well_formed(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    # A /, ? or # in the password ends the address before its @. At a ; Kombu starts another URL.
    return has_address and "@" not in parts.path + parts.query + parts.fragment and ";" not in url
