"""PostgreSQL URLs, and how every connection to the control database is set up."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from storeengine.nodes import silence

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
    """libpq's parameters. Whatever the URL says has the last word."""
    given = conninfo_to_dict(url)
    options = [f"-c {name}={value}" for name, value in silence.SERVER_SETTINGS.items()]
    options.append(str(given.pop("options", "")))
    defaults = {"connect_timeout": CONNECT_TIMEOUT_S, **silence.CLIENT_PARAMETERS}
    return {**defaults, **given, "options": " ".join(options).strip()}


def control_conninfo(url: str) -> str:
    return make_conninfo("", **control_parameters(url))
