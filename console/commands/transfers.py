"""Following an import or export from a terminal."""

import argparse
import sys
import time
from contextlib import suppress
from typing import Any

from console.commands.client import RestClient, RestError
from console.commands.parsing import Parser

_AT_WORK = ("checking", "running", "cancelling")
_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 0.5
_PATIENCE_S = 60


def parser_for(command: str, description: str) -> argparse.ArgumentParser:
    parser = Parser(prog=f"ringside {command}", description=description, allow_abbrev=False)
    parser.add_argument("--data", metavar="DIR", help="the cluster's data folder, in place of RINGSIDE_URL")
    return parser


def follow(client: RestClient, transfer: dict[str, Any]) -> dict[str, Any]:
    """Wait until no job is at work on it. Ctrl+C cancels it."""
    path = f"transfers/{transfer['id']}/"
    pause_s = _FIRST_PAUSE_S
    try:
        while transfer["state"] in _AT_WORK:
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
            transfer = client.get_through_outage(path, _PATIENCE_S)
            _show(_progress(transfer))
    except KeyboardInterrupt:
        with suppress(RestError):
            client.call("POST", f"{path}cancel/")
        raise
    finally:
        _show("")
    return transfer


def tell(text: str) -> None:
    """Standard output is for results, which may be piped on."""
    print(text, file=sys.stderr)


def _progress(transfer: dict[str, Any]) -> str:
    if transfer["state"] == "checking":
        return "Checking the file"
    total = "" if transfer["rows_total"] is None else f" of {transfer['rows_total']:,}"
    return f"{transfer['rows_done']:,}{total} rows {transfer['waiting']}"[:79]


def _show(status: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{status}", end="", file=sys.stderr, flush=True)
