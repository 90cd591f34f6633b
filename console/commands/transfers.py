"""Following an import or export from a terminal."""

import time
from contextlib import suppress
from typing import Any

from console.commands.client import RestClient, RestError
from console.commands.terminal import show

_AT_WORK = ("checking", "running", "cancelling")
_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 0.5
_PATIENCE_S = 60


def follow(client: RestClient, transfer: dict[str, Any]) -> dict[str, Any]:
    """Wait until no job is at work on it. Ctrl+C cancels it."""
    path = f"transfers/{transfer['id']}/"
    pause_s = _FIRST_PAUSE_S
    try:
        while transfer["state"] in _AT_WORK:
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
            transfer = client.get_through_outage(path, _PATIENCE_S)
            show(_progress(transfer))
    except KeyboardInterrupt:
        with suppress(RestError):
            client.call("POST", f"{path}cancel/")
        raise
    finally:
        show("")
    return transfer


def _progress(transfer: dict[str, Any]) -> str:
    if transfer["state"] == "checking":
        return "Checking the file"
    total = "" if transfer["rows_total"] is None else f" of {transfer['rows_total']:,}"
    return f"{transfer['rows_done']:,}{total} rows {transfer['waiting']}"
