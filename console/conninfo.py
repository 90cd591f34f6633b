"""How every connection to the control database is set up."""

from typing import Any

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from storeengine.nodes import silence

CONNECT_TIMEOUT_S = 3


def control_parameters(url: str) -> dict[str, Any]:
    """libpq's parameters. Whatever the URL says has the last word."""
    given = conninfo_to_dict(url)
    options = [f"-c {name}={value}" for name, value in silence.SERVER_SETTINGS.items()]
    options.append(str(given.pop("options", "")))
    defaults = {"connect_timeout": CONNECT_TIMEOUT_S, **silence.CLIENT_PARAMETERS}
    return {**defaults, **given, "options": " ".join(options).strip()}


def control_conninfo(url: str) -> str:
    return make_conninfo("", **control_parameters(url))
