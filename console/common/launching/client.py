"""What the cluster's processes may ask of the launcher that started them."""

from dataclasses import asdict
from typing import Any

from django.conf import settings

from console.common.launching.protocol import START_TIMEOUT_S, LauncherUnavailableError, ProcessFault, ask

# The launcher gives up first, and says why.
_START_TIMEOUT_S = START_TIMEOUT_S + 10


def begin_fault(fault_id: int, kind: str, target: str | list[str], ends_at: float, **details: Any) -> None:
    """Keep a fault in force on one or more targets until a Unix time. Returns once it has taken effect.

    `details` are the other fields of a ProcessFault.
    """
    targets = [target] if isinstance(target, str) else target
    parts = [ProcessFault(fault_id, kind, name, ends_at, **details) for name in targets]
    # A wipe may have to wait for a start, and then for a busy disk.
    _ask("begin_fault", timeout_s=_START_TIMEOUT_S, parts=[asdict(part) for part in parts])


def end_fault(fault_id: int) -> None:
    """End a fault early. One that the launcher does not hold is already over."""
    _ask("end_fault", fault_id=fault_id)


def end_owned_faults(owner: str) -> None:
    _ask("end_owned_faults", owner=owner)


def heal() -> None:
    _ask("heal")


def add_node(name: str, zone: str) -> str:
    """Start an empty PostgreSQL server, and return its URL once it accepts connections."""
    return str(_ask("add_node", timeout_s=_START_TIMEOUT_S, name=name, zone=zone))


def renew_node(name: str) -> None:
    """Delete a node's files, and return once it runs again, empty."""
    _ask("renew_node", timeout_s=_START_TIMEOUT_S, name=name)


def remove_node(name: str) -> None:
    """Stop a node for good, and delete its files."""
    _ask("remove_node", name=name)


def used_names() -> list[str]:
    """The name of every node that it runs, or ever ran."""
    return list(_ask("used_names"))


def pids() -> dict[str, int | None]:
    """Each node's postmaster, or None while it has none."""
    return dict(_ask("pids"))


def _ask(command: str, **arguments: Any) -> Any:
    if settings.RINGSIDE_LAUNCHER_SOCKET is None:
        raise LauncherUnavailableError("This cluster was not started by `ringside up`.")
    return ask(settings.RINGSIDE_LAUNCHER_SOCKET, command, **arguments)
