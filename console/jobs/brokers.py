"""Celery's settings for each kind of broker, so that none is waited for once it has gone silent."""

import socket
from importlib.util import find_spec
from typing import Any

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


def broker_settings(url: str) -> dict[str, Any]:
    """Without a URL, the queue is in the control database."""
    return {
        # Unlike broker_url, these two are not overridden by another project's CELERY_BROKER_URL.
        "broker_read_url": url or "pgmq://control",
        "broker_write_url": url or "pgmq://control",
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        # A sender connects for each message and tries once, so it never waits on a dead connection.
        "broker_pool_limit": 0,
        "broker_transport_options": {"max_retries": 0, **_transport_options(url)},
        "broker_transport": None if url else "console.jobs.transport:Transport",
    }


def _transport_options(url: str) -> dict[str, Any]:
    scheme = url.partition("://")[0]
    if scheme in ("redis", "rediss"):
        if find_spec("redis") is None:
            raise ImproperlyConfigured("RINGSIDE_BROKER_URL names Redis. Run `pip install redis` first.")
        return _REDIS
    if scheme in ("amqp", "amqps"):
        return _AMQP
    return {} if url else _CONTROL
