"""Which ranges a set of faults would stop. This is a forecast: the engine never consults it."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from console.cluster.fault_kinds import SANDBOX_KINDS
from storeengine.leader.coordinator import REQUEST_TIMEOUT_S
from storeengine.leader.topology import Route
from storeengine.nodes.detector import PROBE_TIMEOUT_S
from storeengine.ring.members import node_name

_Body = Mapping[str, Any]

# Probes are sent so often that two in a row soon meet this much of a jitter.
_JITTER_MET = 0.8


class Outlook(NamedTuple):
    without_quorum: set[int]
    without_leader: set[int]
    """Ranges that get a new leader."""
    stalled: set[int]
    """Ranges that have a quorum, but keep a leader that cannot serve."""


def outlook(routes: Iterable[Route], zone_of: Mapping[str, str], faults: Sequence[_Body]) -> Outlook:
    """`zone_of` is by member. A flapping node counts as down."""
    # Probes alone decide on a failover, and they are neither lost nor held back by lag.
    on_probes = [one for one in faults if not one["kind"].startswith(("lose-", "replica-lag"))]
    on_leaders = [one for one in faults if one["kind"] != "replica-lag"]
    can_elect = not any(one.get("process") in ("engine", "control") for one in faults)

    def reached(acting: Sequence[_Body], timeout_s: float) -> dict[str, set[str]]:
        return {
            zone: {
                member for member in zone_of if _delay_ms(zone, member, zone_of, acting) < 1000 * timeout_s
            }
            for zone in set(zone_of.values())
        }

    probed = reached(on_probes, PROBE_TIMEOUT_S)
    leading, following = (reached(acting, REQUEST_TIMEOUT_S) for acting in (on_leaders, faults))
    found = Outlook(set(), set(), set())
    for route in routes:
        leader = {route.leader}
        views = [probed[zone] & (following[zone] | (leading[zone] & leader)) for zone in probed]
        serving = [view for view in views if route.is_quorum(view)]
        at_home = probed.get(zone_of.get(route.leader, ""), set())
        if not serving:
            found.without_quorum.add(route.range_id)
        elif can_elect and not (route.leader in at_home and route.is_quorum(at_home)):
            found.without_leader.add(route.range_id)
        elif not any(route.leader in view for view in serving):
            found.stalled.add(route.range_id)
    return found


def _delay_ms(zone: str, member: str, zone_of: Mapping[str, str], faults: Sequence[_Body]) -> float:
    """How late calls from a zone are answered."""
    delay_ms = 0.0
    for fault in faults:
        kind = fault["kind"]
        if kind in (*SANDBOX_KINDS, "roll-back") or "process" in fault:
            continue
        is_named = _names(fault, member, zone_of[member])
        if kind == "split":
            is_inside = all(_names(fault, other, zone) for other, home in zone_of.items() if home == zone)
            if is_named != is_inside:
                return inf
        elif is_named and fault.get("from_zone", zone) == zone:
            if "delay_ms" in fault:
                delay_ms += fault["delay_ms"] + _JITTER_MET * fault.get("jitter_ms", 0)
            elif fault.get("probability", 1) == 1:
                return inf
    return delay_ms


def _names(fault: _Body, member: str, home: str) -> bool:
    """A fault with no target names every node."""
    node = node_name(member)
    return bool(fault.get("zone", home) == home) and node in fault.get("nodes", [fault.get("node", node)])
