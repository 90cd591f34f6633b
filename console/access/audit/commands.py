"""Records the commands that change a cluster without going through its REST API."""

import getpass
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from console.access.audit import journal
from console.access.audit.details import text
from console.access.audit.models import Entry, Outcome, Via

# `heal` may have only just started the control database again.
_WAIT_S = 5.0


def record_command(action: str, target: str = "", **details: Any) -> None:
    """Call it before the change, or in its transaction."""
    journal.record(_entry(action, target, details), wait_s=_WAIT_S)


@contextmanager
def recording_command(
    action: str, target: str, *refusals: type[BaseException], **details: Any
) -> Iterator[dict[str, Any]]:
    """For work that outlasts a transaction. Gives the details to fill in. `refusals` have changed nothing."""
    entry = _entry(action, target, details)
    entry.outcome = Outcome.UNKNOWN
    journal.record(entry, wait_s=_WAIT_S)
    try:
        yield entry.details
    except refusals:
        journal.withdraw(entry, wait_s=_WAIT_S)
        raise
    entry.outcome = Outcome.DONE
    journal.record(entry, wait_s=_WAIT_S)


def _entry(action: str, target: str, details: dict[str, Any]) -> Entry:
    """A command signs in as nobody, so the entry names the account and the machine that ran it."""
    try:
        account = getpass.getuser()
    except (KeyError, OSError):
        account = str(os.getuid())
    return Entry(
        user=text(f"{account}@{socket.gethostname()}"),
        via=Via.COMMAND,
        action=action,
        target=text(target),
        details={name: text(value) if isinstance(value, str) else value for name, value in details.items()},
    )
