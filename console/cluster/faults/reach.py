"""Which ranges a set of faults leaves without a quorum. This is a forecast: the engine never consults it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from console.cluster.fault_kinds import KINDS, Family
from storeengine.leader.topology import Route
from storeengine.nodes.detector import PROBE_TIMEOUT_S
from storeengine.ring.members import node_name

_Body = Mapping[str, Any]


class Outlook(NamedTuple):
    without_quorum: set[int]
    without_leader: set[int]
    """Ranges whose present leader no zone reaches together with a quorum."""


def outlook(routes: Iterable[Route], zone_of: Mapping[str, str], faults: Sequence[_Body]) -> Outlook:
    """`zone_of` is by member. A flapping node counts as down."""
    views = [
        {member for member in zone_of if _reaches(zone, member, zone_of, faults)}
        for zone in set(zone_of.values())
    ]
    found = Outlook(set(), set())
    for route in routes:
        serving = [reached for reached in views if route.is_quorum(reached)]
        if not serving:
            found.without_quorum.add(route.range_id)
        if not any(route.leader in reached for reached in serving):
            found.without_leader.add(route.range_id)
    return found


def _reaches(zone: str, member: str, zone_of: Mapping[str, str], faults: Sequence[_Body]) -> bool:
    """Whether calls from a zone are answered in time."""
    delay_ms = 0
    for fault in faults:
        kind = fault["kind"]
        if KINDS[kind].family not in (Family.PROCESS, Family.NETWORK) or "process" in fault:
            continue
        is_named = _names(fault, member, zone_of[member])
        if kind == "split":
            is_inside = all(_names(fault, other, zone) for other, home in zone_of.items() if home == zone)
            if is_named != is_inside:
                return False
        elif is_named and fault.get("from_zone", zone) == zone:
            if "delay_ms" in fault:
                delay_ms += fault["delay_ms"]
            elif fault.get("probability", 1) == 1:
                return False
    return delay_ms < 1000 * PROBE_TIMEOUT_S


def _names(fault: _Body, member: str, home: str) -> bool:
    """A fault with no target names every node."""
    node = node_name(member)
    return bool(fault.get("zone", home) == home) and node in fault.get("nodes", [fault.get("node", node)])
