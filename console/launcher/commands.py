"""`ringside env`, `status`, `heal` and `down`. None of them depends on the control database."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from console.common import waiting
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import LauncherUnavailableError, ask
from console.common.space import shortage
from console.launcher.environment import FOREIGN_VARIABLES
from console.launcher.faults import read_faults
from console.launcher.files import write_text
from console.launcher.folder import DataFolder, FolderInUseError

T = TypeVar("T")

_STOP_TIMEOUT_S = 120


def env(folder: DataFolder) -> None:
    folder.require_cluster()
    if not folder.env.exists():
        raise LaunchError(f"The cluster in {folder.path} has never been ready. Run `ringside up`.")
    if foreign := [name for name in FOREIGN_VARIABLES if os.environ.get(name)]:
        print("unset", *foreign)
    print(folder.env.read_text(encoding="utf-8"), end="")


def status(folder: DataFolder) -> None:
    folder.require_cluster()
    faults = {fault.id: (str(fault), fault.ends_at) for fault in read_faults(folder.faults)}
    try:
        report = _ask_launcher(folder, "status")
    except LauncherUnavailableError:
        if faults:
            _print_faults(faults)
        raise LaunchError(f"Ringside is not running in {folder.path}.") from None
    print(f"Ringside is {'running' if report['ready'] else 'starting'} in {folder.path}.\n")
    if full := shortage(folder.path):
        print(f"{full}\n")
    up = {one["name"] for one in report["processes"] if one["state"] == "running"}
    verdict = _in_control_database(folder, lambda: _verdict(has_web="web" in up)) if "control" in up else None
    print(verdict or "Unknown: the control database does not answer.", end="\n\n")
    print(f"{'PROCESS':<9}{'STATE':<12}{'PID':<9}RESTARTS")
    for process in report["processes"]:
        print(f"{process['name']:<9}{process['state']:<12}{process['pid'] or '-':<9}{process['deaths']}")
    print()
    recorded = _in_control_database(folder, _recorded_faults) if verdict else None
    _print_faults({**(recorded or {}), **faults})
    if recorded is None:
        print("The control database does not answer, so this list is the launcher's own.")


def heal(folder: DataFolder) -> None:
    folder.require_cluster()
    folder.require_owner()
    write_text(folder.healed, f"{time.time()}\n")
    try:
        _ask_launcher(folder, "heal")
    except LauncherUnavailableError:
        with folder.locked():
            folder.faults.unlink(missing_ok=True)
    else:
        _in_control_database(folder, _end_recorded_faults)
    print("Every fault is ended.")


def down(folder: DataFolder) -> None:
    """Returns once the folder and the ports are free. A clean-up step may call it whatever came before."""
    was_running = False
    if folder.zones_by_node() is not None:
        folder.require_owner()
        for _ in waiting.tries(_STOP_TIMEOUT_S, every_s=0.05):
            with suppress(FolderInUseError), folder.locked():
                if abandoned := folder.recorded_run():
                    abandoned.clear_up()
                break
            was_running = True
            # A launcher does not answer early in its start, or once it is stopping.
            with suppress(LauncherUnavailableError):
                _ask_launcher(folder, "stop")
        else:
            raise LaunchError(f"Ringside has not stopped after {_STOP_TIMEOUT_S} s. See {folder.logs}.")
    print(f"Ringside {'has stopped' if was_running else 'is not running'} in {folder.path}.")


def _ask_launcher(folder: DataFolder, command: str) -> Any:
    run = folder.recorded_run()
    if run is None:
        raise LauncherUnavailableError("No launcher is running.")
    return ask(run.launcher_socket, command)


def _print_faults(faults: dict[int, tuple[str, float]]) -> None:
    for fault_id, (description, ends_at) in sorted(faults.items()):
        print(f"Fault {fault_id}: {description}, for {math.ceil(ends_at - time.time())} s more.")
    if not faults:
        print("No faults.")


def _in_control_database(folder: DataFolder, function: Callable[[], T]) -> T | None:
    """Call a function with Django set up for this cluster. Gives None if the control database is down."""
    import django
    from django.db import DatabaseError, InterfaceError

    os.environ.update(folder.recorded_settings())
    django.setup()
    try:
        return function()
    except (DatabaseError, InterfaceError):
        return None


def _verdict(*, has_web: bool) -> str:
    from console.cluster.health import surveys

    report = surveys.recent()
    # Only the launcher knows of web.
    if report and report["state"] == "healthy" and not has_web:
        return "Degraded: No web process is running, so the console and the REST API are not served."
    return (
        f"{report['state'].capitalize()}: {report['reason']}"
        if report
        else "Unknown: no engine has reported lately."
    )


def _recorded_faults() -> dict[int, tuple[str, float]]:
    from console.cluster.faults import in_force

    return {fault.id: (str(fault), fault.ends_at.timestamp()) for fault in in_force()}


def _end_recorded_faults() -> None:
    from console.access.audit.commands import record_command
    from console.cluster.faults import end_all

    record_command("fault.heal")
    # The file `healed` has ended them already, so a control database that is still down can be left alone.
    end_all(patience_s=0)
