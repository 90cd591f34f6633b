"""Setting a fault."""

from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, InterfaceError, transaction
from django.utils import timezone

from console.cluster import events
from console.cluster.fault_kinds import Family
from console.cluster.faults import guard
from console.cluster.faults.bodies import validate
from console.cluster.faults.drafts import draft, target_field
from console.cluster.faults.ending import end
from console.cluster.faults.standing import wait_until_loaded
from console.cluster.models import Event, Fault
from console.common.launching import client as launcher
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import LauncherLateError
from console.common.notifications import Topic, notify
from storeengine.errors import UnavailableError
from storeengine.faults.rules import FaultError

_DEEDS = {
    "crash": "crashed",
    "freeze": "froze",
    "wipe": "wiped",
    "corrupt": "corrupted",
    "split": "split off",
    "isolate": "isolated",
}
_FOR_LAUNCHER = ("period_s", "rows", "seed", "silent")


def start(
    kind: str, *, started_by: str, owner: str = "", expendable: Collection[str] = (), **members: Any
) -> Fault:
    """Set a fault, and return once it is in force. Raises FaultError.

    The guard on last copies passes over the tables named in `expendable`, and protects all others.
    """
    body = validate({"kind": kind, **members})
    fault = draft(body)
    fault.started_by, fault.owner = started_by, owner
    process = body.get("process")
    is_late = False
    with transaction.atomic():
        guard.take_turn(fault)
        if not body.get("force") and (risk := guard.risk_of(fault, expendable)):
            deed = "roll it back" if kind == "roll-back" else f"{kind} it"
            raise FaultError(f"{risk} Set `force` to {deed} all the same.", target_field(body))
        if process:
            _require_launcher()
        _record(fault, body["seconds"])
        if fault.family is Family.PROCESS and not process:
            is_late = not _hand_to_launcher(fault, fault.nodes_hit)
    if process:
        # Only after the commit: the target may be the control database, or this very process.
        try:
            is_late = not _hand_to_launcher(fault, [process])
        except FaultError:
            end(fault)
            raise
    elif fault.family is not Family.PROCESS:
        # With no target the launcher only notes it, for `ringside status`.
        if not fault.sandbox:
            with suppress(FaultError):
                _hand_to_launcher(fault, [""])
        # It is set, and the caller needs its id even if the control database has just gone down.
        with suppress(DatabaseError, InterfaceError):
            wait_until_loaded(fault)
    if is_late:
        # The record stays, so that it can be ended, and so that the guard knows of a disk that may be gone.
        message = f"The launcher has not confirmed the {fault} in time. It is kept as fault {fault.id}."
        raise UnavailableError(message)
    return fault


def _record(fault: Fault, seconds: float) -> None:
    # The guard may have taken seconds, which are not the fault's.
    fault.started_at = timezone.now()
    fault.ends_at = fault.started_at + timedelta(seconds=seconds)
    fault.save()
    subject = str(fault)
    deed = (
        f"{_DEEDS[fault.kind]} {subject.partition(' of ')[2]}"
        if fault.kind in _DEEDS
        else f"set the {subject}"
    )
    message = f"{fault.started_by or 'Somebody'} {deed} for {seconds:g} s."
    events.record(
        "fault",
        message,
        level=Event.Level.WARNING,
        nodes=fault.nodes_hit,
        sandbox=None if fault.is_shared else fault.sandbox,
    )
    notify(Topic.FAULTS)


def _require_launcher() -> None:
    try:
        launcher.pids()
    except LaunchError as error:
        raise FaultError(f"Only the launcher can act on a process. {error}", "process") from error


def _hand_to_launcher(fault: Fault, targets: list[str]) -> bool:
    """Whether it was confirmed in time. Raises FaultError if it was refused."""
    try:
        launcher.begin_fault(
            fault.id,
            fault.kind,
            targets,
            fault.ends_at.timestamp(),
            description=str(fault),
            owner=fault.owner,
            started_at=fault.started_at.timestamp(),
            **{name: fault.settings[name] for name in _FOR_LAUNCHER if name in fault.settings},
        )
    except LauncherLateError:
        return False
    except LaunchError as error:
        # It may have taken some of its targets, and will have no record here.
        with suppress(LaunchError):
            launcher.end_fault(fault.id)
        raise FaultError(f"The {fault} cannot be set. {error}", target_field(fault.body)) from error
    return True
