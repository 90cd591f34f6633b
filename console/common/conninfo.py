"""PostgreSQL URLs, and how every connection to the control database is set up."""

import re
from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from storeengine.nodes import durability, silence

CONNECT_TIMEOUT_S = 3
URL_FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded"

# libpq ends the password at the first @, unless a / comes before that.
_STRAY_AT = re.compile(r"postgres(?:ql)?://(?:[^@/]*@)?+[^?]*@")


def is_well_formed(url: str) -> bool:
    """Whether libpq's errors about this URL or connection string are safe to show.

    With an unescaped @ or / in the password, it takes a piece of that for the host, port or database.
    """
    try:
        ports = str(conninfo_to_dict(url).get("port", ""))
    except (psycopg.Error, UnicodeError):
        return False
    return not _STRAY_AT.match(url) and all(port.isdecimal() for port in ports.split(",") if port)


def complaint(error: BaseException, url: str) -> str:
    """The first line of the driver's message, without the password."""
    words = str(error).strip().partition("\n")[0].rstrip(".")
    password = conninfo_to_dict(url).get("password")
    return words.replace(str(password), "***") if password else words


def control_parameters(url: str) -> dict[str, Any]:
    """libpq's parameters. The URL has the last word on all but durability."""
    given = conninfo_to_dict(url)
    # Of two values for one setting, the server takes the later.
    options = [
        _options(silence.SERVER_SETTINGS),
        given.pop("options", ""),
        _options(durability.SESSION_SETTINGS),
    ]
    defaults = {"connect_timeout": CONNECT_TIMEOUT_S, **silence.CLIENT_PARAMETERS}
    return {**defaults, **given, "options": " ".join(str(part) for part in options if part)}


def control_conninfo(url: str) -> str:
    return make_conninfo("", **control_parameters(url))


def _options(settings: Mapping[str, object]) -> str:
    return " ".join(f"-c {name}={value}" for name, value in settings.items())
