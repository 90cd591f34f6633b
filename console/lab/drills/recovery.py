"""How long each fault kept clients waiting, and the marks on a run's time axis."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from console.lab.drills.report import FaultOutcome, Mark, Recovery, no_recovery
from console.lab.drills.traffic import Wait

# These take a node away at once. Under the others a leader may go at any moment, or never.
_DEPOSING = ("crash", "freeze", "wipe", "corrupt", "roll-back", "flap", "split")
# A roll-back strikes as it ends. This is how long after that a wait is put down to it.
_AFTERMATH_S = 10


@dataclass(frozen=True, slots=True)
class Election:
    """One range's change of leader: from its first new epoch until its route was published."""

    range_id: int
    deposed: str
    began_at: float
    ended_at: float


@dataclass(frozen=True, slots=True)
class EngineEvent:
    """One of the engine's events. The first of a failover's nodes is the leader that it replaced."""

    at: float
    kind: str
    message: str
    nodes: Sequence[str]
    ranges: Sequence[int]


def of_fault(
    fault: FaultOutcome, hit: Collection[str], waits: Iterable[Wait], elections: Iterable[Election]
) -> Recovery:
    if fault["refusal"]:
        return no_recovery()
    at, ended_at = fault["at"], fault["ended_at"]
    if fault["body"]["kind"] == "roll-back":
        at, ended_at = ended_at, ended_at + _AFTERMATH_S
    recovery = overall([wait for wait in waits if wait.ended_at >= at and wait.began_at <= ended_at], [])
    first: dict[int, Election] = {}
    for one in elections if fault["body"]["kind"] in _DEPOSING else ():
        if one.deposed in hit and at <= one.began_at <= ended_at:
            first.setdefault(one.range_id, one)
    if first:
        began_at = min(one.began_at for one in first.values())
        promoted_at = max(one.ended_at for one in first.values())
        # A range without a leader was down, even if no client happened to ask for it.
        recovery = {
            "seconds": round(max(recovery["seconds"] or 0, promoted_at - at), 3),
            "detection_s": round(began_at - at, 3),
            "promotion_s": round(promoted_at - began_at, 3),
        }
    return recovery


def overall(waits: Iterable[Wait], faults: Iterable[FaultOutcome]) -> Recovery:
    """The longest wait of all, with the split of the worst fault."""
    longest = max((round(wait.seconds, 3) for wait in waits), default=None)
    worst = max(
        (fault["recovery"] for fault in faults),
        key=lambda one: (one["seconds"] or 0, one["detection_s"] is not None),
        default=no_recovery(),
    )
    known = [seconds for seconds in (longest, worst["seconds"]) if seconds is not None]
    return worst | {"seconds": max(known, default=None)}


def marks(
    faults: Iterable[FaultOutcome], events: Iterable[EngineEvent], elections: Sequence[Election], now: float
) -> list[Mark]:
    found: list[Mark] = []
    for fault in faults:
        if not fault["refusal"]:
            found.append({"at": fault["at"], "kind": "fault", "text": f"The {fault['text']} began."})
            if fault["ended_at"] <= now:
                found.append(
                    {"at": fault["ended_at"], "kind": "healed", "text": f"The {fault['text']} ended."}
                )
    for one in events:
        if one.kind == "failover":
            found += _failover(one, elections)
        else:
            found.append({"at": round(one.at, 3), "kind": "detection", "text": one.message})
    return sorted(found, key=lambda mark: mark["at"])


def _failover(event: EngineEvent, elections: Sequence[Election]) -> list[Mark]:
    """An event is written a moment late, so the times come from the elections that it tells of."""
    deposed = event.nodes[0]
    latest = {
        one.range_id: one
        for one in elections
        if one.deposed == deposed and one.range_id in event.ranges and one.began_at <= event.at
    }.values()
    if not latest:
        return [{"at": round(event.at, 3), "kind": "promotion", "text": event.message}]
    began_at, ended_at = min(one.began_at for one in latest), max(one.ended_at for one in latest)
    return [
        {"at": round(began_at, 3), "kind": "detection", "text": f"The engine began to replace {deposed}."},
        {"at": round(ended_at, 3), "kind": "promotion", "text": event.message},
    ]
