"""Faults that act on calls to nodes, and what each does to one call. No I/O."""

import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from storeengine.nodes.calls import Accept, Call, Install, Probe, Read
from storeengine.nodes.versioned_calls import Absorb
from storeengine.ring.members import node_name

_REPLICATION = Accept, Install, Absorb


@dataclass(frozen=True, slots=True)
class LinkFault:
    """It acts on `nodes`, or on those of `zone`, or with neither on all."""

    kind: str
    nodes: frozenset[str] = frozenset()
    zone: str = ""
    from_zone: str = ""
    delay_s: float = 0.0
    jitter_s: float = 0.0
    probability: float = 1.0
    chance: random.Random = field(default_factory=random.Random)

    def covers(self, member: str, zone: str | None) -> bool:
        if self.nodes:
            return node_name(member) in self.nodes
        return not self.zone or zone == self.zone

    def encloses(self, zone: str, zone_of: Mapping[str, str]) -> bool:
        """A zone's coordinators are on the far side of a split only if all of its nodes are."""
        return all(self.covers(member, zone) for member, its_zone in zone_of.items() if its_zone == zone)


@dataclass(slots=True)
class Fate:
    """What all the faults in force do to one call."""

    is_cut: bool = False
    loses_request: bool = False
    loses_reply: bool = False
    request_delay_s: float = 0.0
    reply_delay_s: float = 0.0
    meets_lag: bool = False


def fate_of(
    faults: Iterable[LinkFault], zone_of: Mapping[str, str], zone: str, member: str, call: Call[Any]
) -> Fate:
    fate = Fate()
    # Were probes lost too, the detector would close the link, and leave no calls to lose.
    can_be_lost = not isinstance(call, Probe)
    for fault in faults:
        is_covered = fault.covers(member, zone_of.get(member))
        match fault.kind:
            case "split":
                fate.is_cut |= is_covered != fault.encloses(zone, zone_of)
            case _ if not is_covered:
                pass
            case "cut":
                fate.is_cut |= zone == fault.from_zone
            case "slow":
                fate.reply_delay_s += fault.delay_s
            case "delay":
                fate.request_delay_s += fault.delay_s + fault.jitter_s * fault.chance.random()
            case "lose-requests" if can_be_lost:
                fate.loses_request |= fault.chance.random() < fault.probability
            case "lose-replies" if can_be_lost:
                fate.loses_reply |= fault.chance.random() < fault.probability
            case "replica-lag":
                fate.meets_lag = True
                if isinstance(call, _REPLICATION):
                    fate.request_delay_s += fault.delay_s
    return fate


def is_eventual_read(call: Call[Any]) -> TypeGuard[Read]:
    """A read without spans only asks for a replica's state, to confirm a consistent read or to repair."""
    return isinstance(call, Read) and call.epoch is None and bool(call.spans)


def lags_in(
    faults: Iterable[LinkFault], zone_of: Mapping[str, str], zone: str, serves: Callable[[str], bool]
) -> bool:
    """Whether a node of the zone lags, and could answer."""
    return any(
        its_zone == zone and fault.covers(member, zone) and serves(member)
        for fault in faults
        if fault.kind == "replica-lag"
        for member, its_zone in zone_of.items()
    )
