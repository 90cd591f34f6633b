"""Django's settings, all from the environment. docs/reference/settings.md lists the variables."""

import ipaddress
import logging
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

import frontend
from console.common.conninfo import URL_FORM, control_parameters, is_well_formed
from console.common.jobs import brokers

FRONTEND_DIR = Path(frontend.__file__).parent


def _path(name: str) -> Path | None:
    return Path(os.environ[name]) if os.environ.get(name) else None


def _choice(name: str, default: str, *others: str) -> str:
    value = os.environ.get(name) or default
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be {' or '.join((default, *others))}, not {value!r}.")
    return value


def _number(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def _port(name: str, default: int) -> int:
    if (port := _number(name, default)) > 65535:
        raise ImproperlyConfigured(f"{name} must be at most 65535, not {port}.")
    return port


def _log_level() -> str:
    value = os.environ.get("RINGSIDE_LOG_LEVEL") or "INFO"
    if value.upper() not in logging.getLevelNamesMapping():
        raise ImproperlyConfigured(
            f"RINGSIDE_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR, not {value!r}."
        )
    return value.upper()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _database(url: str) -> dict[str, Any]:
    if not is_well_formed(url):
        # The driver's messages would repeat the URL, or a piece of its password.
        raise ImproperlyConfigured(
            f"RINGSIDE_CONTROL_URL is no PostgreSQL URL or connection string. Give one such as {URL_FORM}."
        )
    options = control_parameters(url)
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": options.pop("dbname", "ringside"),
        "USER": options.pop("user", ""),
        "PASSWORD": options.pop("password", ""),
        "HOST": options.pop("host", ""),
        "PORT": options.pop("port", ""),
        "OPTIONS": options,
    }


RINGSIDE_CONTROL_URL = os.environ.get("RINGSIDE_CONTROL_URL", "postgresql:///ringside")
RINGSIDE_DATA = _path("RINGSIDE_DATA")
RINGSIDE_LAUNCHER_SOCKET = _path("RINGSIDE_LAUNCHER_SOCKET")
RINGSIDE_HOST = os.environ.get("RINGSIDE_HOST", "127.0.0.1")
RINGSIDE_PORT = _port("RINGSIDE_PORT", 8080)
RINGSIDE_API_PORT = _port("RINGSIDE_API_PORT", 8000)
RINGSIDE_API_URL = os.environ.get("RINGSIDE_API_URL", f"http://127.0.0.1:{RINGSIDE_API_PORT}")
RINGSIDE_REGIONS = os.environ.get("RINGSIDE_REGIONS", "")
RINGSIDE_REGION = os.environ.get("RINGSIDE_REGION") or RINGSIDE_REGIONS.split(",")[0].strip() or "us-east-1"
RINGSIDE_ANY_KEY = os.environ.get("RINGSIDE_ANY_KEY") == "1"
if RINGSIDE_ANY_KEY and not is_loopback(RINGSIDE_HOST):
    raise ImproperlyConfigured("RINGSIDE_ANY_KEY lets anyone in, so RINGSIDE_HOST must be loopback.")
RINGSIDE_PROXIES = _number("RINGSIDE_PROXIES", 0)
RINGSIDE_BROKER_URL = brokers.checked_url(os.environ.get("RINGSIDE_BROKER_URL", ""))
RINGSIDE_WORKER_THREADS = _number("RINGSIDE_WORKER_THREADS", 4)
if RINGSIDE_WORKER_THREADS < 1:
    raise ImproperlyConfigured("RINGSIDE_WORKER_THREADS must be at least 1.")
RINGSIDE_LOG_RETENTION = _number("RINGSIDE_LOG_RETENTION", 10000)
RINGSIDE_STREAM_BYTES = (
    _number("RINGSIDE_STREAM_BYTES", 0) if os.environ.get("RINGSIDE_STREAM_BYTES") else None
)
RINGSIDE_MOVE_BYTES_PER_S = _number("RINGSIDE_MOVE_BYTES_PER_S", 32 << 20)
if RINGSIDE_MOVE_BYTES_PER_S < 4096:
    raise ImproperlyConfigured("RINGSIDE_MOVE_BYTES_PER_S must be at least 4096, or a copy would go stale.")
RINGSIDE_SCRUB_EVERY_HOURS = _number("RINGSIDE_SCRUB_EVERY_HOURS", 24)
RINGSIDE_MAX_UNFED_ENTRIES = _number("RINGSIDE_MAX_UNFED_ENTRIES", 20000)
if RINGSIDE_MAX_UNFED_ENTRIES <= 512:
    raise ImproperlyConfigured("RINGSIDE_MAX_UNFED_ENTRIES must be above 512, as cursors move in steps.")
RINGSIDE_REQUEST_RECORDS = _number("RINGSIDE_REQUEST_RECORDS", 100_000)
RINGSIDE_TLS = _choice("RINGSIDE_TLS", "0", "1") == "1"
RINGSIDE_LOG_FORMAT = _choice("RINGSIDE_LOG_FORMAT", "text", "json")

# Django refuses to sign anything with an empty key, so there is no default to forget about.
SECRET_KEY = os.environ.get("RINGSIDE_SECRET_KEY", "")
DEBUG = False
ALLOWED_HOSTS = (
    os.environ.get("RINGSIDE_ALLOWED_HOSTS", "localhost,127.0.0.1,[::1]").replace(",", " ").split()
)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "console.access.accounts",
    "console.access.audit",
    "console.archive",
    "console.cluster",
    "console.cluster.catalog.backups",
    "console.cluster.catalog.queues",
    "console.cluster.catalog.sandboxes",
    "console.cluster.catalog.tables",
    "console.cluster.metrics",
    "console.common.jobs",
    "console.data.bulk",
    "console.data.capacity",
    "console.data.leaderless",
    "console.data.regions",
    "console.data.searches",
    "console.data.sequences",
    "console.data.transfers",
    "console.data.triggers",
    "console.designer.costs",
    "console.designer.designs",
    "console.lab.demo",
    "console.lab.drills",
    "console.lab.experiments",
    "console.lab.schedules",
    "console.lab.shakes",
    "console.lab.verify",
    "console.operate.live",
    "console.operate.monitoring",
    "console.operate.replication",
    "console.operate.scrub",
    "console.processes",
    "console.traffic.log",
    "console.traffic.recordings",
    "console.traffic.trails",
    "console.traffic.what_if",
]

DATABASES = {"default": _database(RINGSIDE_CONTROL_URL)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_I18N = False
TIME_ZONE = "UTC"

# How the lower layers reach what only `console.processes` may put together.
CLUSTER_CLIENT = "console.processes.wiring.cluster_client"
LIVE_SECTIONS = "console.processes.web.sections.all_sections"
ROOT_URLCONF = "console.processes.web.urls"
MIDDLEWARE = [
    "console.common.pages.middleware.content_security_policy",
    "console.operate.monitoring.probes.answer_first",
    "django.middleware.security.SecurityMiddleware",
    "console.common.pages.middleware.StaticFilesMiddleware",
    "console.common.pages.middleware.with_pooled_connection",
    "console.common.pages.middleware.in_default_sandbox",
    "console.common.pages.large_bodies.SmallFormsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "console.access.audit.middleware.record_changes",
    "console.data.sandboxes.switch.SwitchMiddleware",
    "console.cluster.web.region_switch.RegionMiddleware",
    "console.access.accounts.middleware.SignInMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "console.common.pages.abilities.abilities",
                "console.common.pages.navigation.navigation",
                "console.data.sandboxes.switch.switch",
                "console.cluster.web.region_switch.switch",
            ],
            "builtins": ["django.templatetags.static", "console.common.pages.tags"],
        },
    }
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "cluster:overview"
LOGOUT_REDIRECT_URL = "sign-in"
PASSWORD_HASHERS = ["console.access.accounts.hashers.Hasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator"}
    for rule in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]

SESSION_ENGINE = "console.access.accounts.sessions"
# Browsers share cookies between the ports of one host, where several clusters may run.
SESSION_COOKIE_NAME = f"ringside_session_{RINGSIDE_PORT}"
CSRF_COOKIE_NAME = f"ringside_csrf_{RINGSIDE_PORT}"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "console.common.pages.errors.form_expired"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

if RINGSIDE_TLS:
    # A proxy ends TLS. It must replace this header, and be the only way to reach `web`.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    # Browsers' preload lists, which are hard to leave, take a site only if this is a year or more.
    SECURE_HSTS_SECONDS = _number("RINGSIDE_HSTS_SECONDS", 30 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    # The prefix keeps sibling domains from planting them. Processes on any port can share them.
    SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "__Host-ringside_session", "__Host-ringside_csrf"

REST_FRAMEWORK = {
    # The first class decides that a stranger gets 401 and not 403.
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "console.access.accounts.authentication.BearerAuthentication",
        "console.access.accounts.authentication.PageAuthentication",
    ],
    "DEFAULT_PARSER_CLASSES": ["console.common.rest.parsers.ObjectParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "console.common.rest.parsers.FirstRenderer",
    "DEFAULT_PAGINATION_CLASS": "console.common.rest.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "console.common.rest.openapi.Schema",
    "EXCEPTION_HANDLER": "console.common.rest.errors.reply_to",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Ringside",
    "DESCRIPTION": "The cluster, its faults and its tables. Items and keys are in DynamoDB's JSON.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    # Every route takes the same two, so they are stated here and not worked out from the classes.
    "AUTHENTICATION_WHITELIST": [],
    "SECURITY": [{"token": []}, {"cookieAuth": []}],
    "APPEND_COMPONENTS": {
        "securitySchemes": {
            "token": {
                "type": "http",
                "scheme": "bearer",
                "description": "From `ringside env`, or Access > Account.",
            },
            "cookieAuth": {"type": "apiKey", "in": "cookie", "name": SESSION_COOKIE_NAME},
        }
    },
}

STATIC_URL = "/static/"
# The build puts the chart library there, so a checkout that was never installed has none.
_BUILT = find_spec("ringside_static")
STATICFILES_DIRS = [FRONTEND_DIR / "static", *((_BUILT and _BUILT.submodule_search_locations) or ())]
WHITENOISE_USE_FINDERS = True
# File names carry no hash, so browsers must ask whether their copy is current.
WHITENOISE_MAX_AGE = 0

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "console.operate.monitoring.logs.JsonFormatter"},
    },
    # This takes Uvicorn's own handlers away. It logs each request if its access logger can reach any.
    "loggers": {"uvicorn": {"propagate": True}, "uvicorn.access": {"propagate": False}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": RINGSIDE_LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": _log_level()},
}
