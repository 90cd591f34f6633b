"""Records the commands that change a cluster without going through its REST API."""

import getpass
import os
import socket
from typing import Any

from console.audit import journal
from console.audit.details import text
from console.audit.models import Entry, Via

# `heal` may have only just started the control database again.
_WAIT_S = 5.0


def record_command(action: str, target: str = "", **details: Any) -> None:
    """A command signs in as nobody, so the entry names the account and the machine that ran it."""
    try:
        account = getpass.getuser()
    except (KeyError, OSError):
        account = str(os.getuid())
    entry = Entry(
        user=text(f"{account}@{socket.gethostname()}"),
        via=Via.COMMAND,
        action=action,
        target=text(target),
        details={name: text(value) if isinstance(value, str) else value for name, value in details.items()},
    )
    journal.record(entry, wait_s=_WAIT_S)
