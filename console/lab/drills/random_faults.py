"""A timeline drawn from a seed: faults of every family, overlapping, under which no data may be lost.

So it harms the disk of one node at most, once. Lag and API faults aim only at the drill's workloads.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from console.cluster.fault_kinds import DISK_KINDS, KINDS, Family, kinds_of
from console.lab.drills.plan import Load, Step
from console.lab.drills.roles import Cast
from console.lab.workloads.registry import WORKLOADS
from storeengine.items.types import Document
from storeengine.wire.sqs.injection import MISHAPS

LEAST_SECONDS = 15

_QUIET_START_S = 2
_QUIET_END_S = 3
_SECONDS = (2, 6)
_OWN_PROCESSES = ("api", "engine", "control")
_GROUPS = {
    "node": kinds_of(Family.PROCESS),
    "network": kinds_of(Family.NETWORK),
    "lag": kinds_of(Family.LAG),
    # The other kinds would hit none of the workloads' requests, or blunt their checkers.
    "api": ["throttle", "error", "latency", "error-after-write", "conflict"],
    "own process": ["crash", "freeze"],
}
_WEIGHTS = (4, 4, 1, 1, 1)
_SETTINGS = {
    "delay_ms": (20, 50, 150, 400, 1500),
    "jitter_ms": (0, 30, 200),
    "period_s": (1, 2, 3),
    "probability": (0.05, 0.2, 0.5),
}

LEAST_FAULTS = len(_GROUPS)


def draw(count: int, seconds: float, workloads: Sequence[Load], cast: Cast, chance: Random) -> list[Step]:
    """The same seed gives the same timeline on clusters with the same nodes."""
    indexes = {one.name: index for one in workloads if (index := WORKLOADS[one.kind].index)}
    ruled_out = set() if indexes else {"index-lag"}
    ruled_out |= {"cut", "split"} if len(cast.zones) < 2 else set()
    ruled_out |= set(DISK_KINDS) if len(cast.zones) < 3 else set()
    aims = {one.name: WORKLOADS[one.kind].aim for one in workloads}
    can_hit = {kind: [name for name in aims if aims[name] in KINDS[kind].fields] for kind in _GROUPS["api"]}
    for kind in can_hit.keys() & MISHAPS:
        can_hit[kind] = [one.name for one in workloads if one.name in can_hit[kind] and one.kind != "fifo"]
    ruled_out |= {kind for kind, names in can_hit.items() if not names}
    processes = list(_OWN_PROCESSES)
    steps: list[Step] = []
    for group in [*_GROUPS, *chance.choices(list(_GROUPS), _WEIGHTS, k=count - len(_GROUPS))]:
        kind = chance.choice([kind for kind in _GROUPS[group] if kind not in ruled_out])
        body: Document = {"kind": kind, "seconds": round(chance.uniform(*_SECONDS), 1)}
        body |= {
            name: chance.choice(values) for name, values in _SETTINGS.items() if name in KINDS[kind].fields
        }
        workload = None
        if group == "own process":
            body["process"] = chance.choice(processes)
        elif kind == "index-lag":
            workload = chance.choice(list(indexes))
            body["index"] = indexes[workload]
        elif group == "api":
            workload = chance.choice(can_hit[kind])
        else:
            body |= _target(kind, cast, chance)
        if kind in DISK_KINDS:
            ruled_out.update(DISK_KINDS)
        if kind == "corrupt":
            body["silent"] = chance.random() < 0.5
        if body.get("process") == "control":
            processes.remove("control")
        latest = seconds - _QUIET_END_S - body["seconds"]
        # The first two always overlap, and the rest as they fall.
        span = (steps[0].at - 1, steps[0].at + 1) if len(steps) == 1 else (_QUIET_START_S, latest)
        at = round(min(chance.uniform(*span), latest), 1)
        steps.append(Step(at, body, workload=workload, aim=aims[workload] if workload else "table"))
    return _around_control_outage(steps)


def _target(kind: str, cast: Cast, chance: Random) -> Document:
    node, zone = chance.choice(cast.nodes), chance.choice(cast.zones)
    options: list[Document] = [{"node": node}, {"node": node}, {"zone": zone}]
    if kind in (*DISK_KINDS, "replica-lag"):
        return {"node": node}
    if kind == "split":
        return chance.choice([{"zone": zone}, {"nodes": chance.sample(cast.nodes, len(cast.nodes) // 2)}])
    target = chance.choice(options if KINDS[kind].needs_target else [*options, {}])
    if kind == "cut":
        home = target.get("zone") or cast.zone_of[node]
        return target | {"from_zone": chance.choice([other for other in cast.zones if other != home])}
    return target


def _around_control_outage(steps: list[Step]) -> list[Step]:
    """No fault can be set while the control database is down, so those start just before it goes."""
    if outage := next((step for step in steps if step.stops_control), None):
        steps = [
            replace(step, at=outage.at) if outage.at <= step.at < outage.ends_at + 1 else step
            for step in steps
        ]
    return sorted(steps, key=lambda step: (step.at, step.stops_control))
