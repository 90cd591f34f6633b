"""From a run's writes, and from where they waited, to its report. Nothing here needs Django."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from console.lab.drills.report import Crossing, FaultOutcome, GlobalTable, Regions, StrandedWrite, WriteFate
from console.lab.drills.traffic import Wait
from console.traffic.model.descents import Descent, Fate, Rank, fates_of
from console.traffic.model.steps import Step
from console.traffic.recordings.files.wording import printable

MAX_WRITES = 2000

_MAX_KEY_CHARACTERS = 80
_TAKING_HOLD_S = 1
"""Until then, a write may slip through an isolation that has just begun."""


@dataclass(slots=True)
class Waited:
    until: float = 0
    """When the write was last seen waiting, in Unix time."""


Waits: TypeAlias = dict[tuple[str, Rank], dict[str, Waited]]
"""By a write's global table and rank, and then by the Region that it was to reach."""


class Landed(NamedTuple):
    descent: Descent
    request: str
    at: float


@dataclass(slots=True)
class Ending:
    """How a global table was found at the end."""

    name: str
    regions: list[str] = field(default_factory=list)
    differing: int | None = None
    listed: Mapping[tuple[Rank, str], Rank] = field(default_factory=dict)
    """By the rank and the request of each write that is listed as lost, the rank of its winner."""


class Account:
    def __init__(self, faults: Iterable[FaultOutcome], origin: float, waits: Waits, home: str) -> None:
        """`home` is the home Region's name."""
        self._home = home
        played = [one for one in faults if not one["refusal"]]
        cuts = [one for one in played if one["body"]["kind"] in ("isolate", "outage")]
        # Lag makes every write late, which would bury those that a cut has stranded.
        self._faults = cuts or [one for one in played if one["body"]["kind"] == "region-lag"]
        self._origin = origin
        self._waits = waits

    def of(
        self, writes: Sequence[Landed], endings: Mapping[str, Ending], *, is_complete: bool, is_settled: bool
    ) -> Regions:
        """`endings` are by group, and has those of all the writes."""
        fates = fates_of(one.descent for one in writes)
        known = {(one.descent.group, one.descent.rank) for one in writes}
        counts: Counter[tuple[str, str]] = Counter()
        crossings: dict[tuple[str, str, str], Crossing] = {}
        stranded: list[StrandedWrite] = []
        for write in writes:
            descent, ending = write.descent, endings[write.descent.group]
            winner, fate = ending.listed.get((descent.rank, write.request)), fates[descent.id]
            if winner and fate == "kept" and (descent.group, winner) not in known:
                counts[descent.group, "unexplained"] += 1
                fate = "unknown"
            counts[descent.group, "discarded"] += fate == "discarded"
            counts[descent.group, "unlisted"] += fate == "discarded" and bool(ending.regions) and not winner
            counts[descent.group, "wrongly_listed"] += bool(winner) and (
                fate == "kept" or (fate == "revived" and len(ending.regions) < 3)
            )
            unseen, outcome = (
                self._surely_unseen_s(write, ending) | self._unseen_s(write),
                _outcome(fate, is_settled=is_settled and bool(ending.regions)),
            )
            for target, seconds in unseen.items():
                way = ending.name, self._source(write), target
                crossing = crossings.setdefault(way, _no_crossing(*way))
                crossing["unseen"] += 1
                crossing["arrived"] += outcome == "arrived"
                crossing["discarded"] += outcome == "discarded"
                crossing["longest_s"] = max(crossing["longest_s"], seconds)
            if unseen or outcome == "discarded" or winner:
                stranded.append(self._stranded(write, ending, unseen, outcome, is_listed=bool(winner)))
        return {
            "is_complete": is_complete,
            "is_settled": is_settled,
            "tables": [_table(group, ending, counts) for group, ending in endings.items()],
            "crossings": [crossings[way] for way in sorted(crossings)],
            "writes": stranded[:MAX_WRITES],
            "more_writes": len(stranded[MAX_WRITES:]),
        }

    def _source(self, write: Landed) -> str:
        return write.descent.rank[1] or self._home

    def _surely_unseen_s(self, write: Landed, ending: Ending) -> dict[str, float]:
        """One that is made just before an isolation ends may be delivered before anybody looks for it."""
        source, at = self._source(write), write.at - self._origin
        return {
            target: round(fault["ended_at"] - at, 3)
            for fault in self._faults
            if fault["body"]["kind"] == "isolate" and fault["at"] + _TAKING_HOLD_S <= at < fault["ended_at"]
            for target in ending.regions
            if target != source and fault["body"]["region"] in (source, target)
        }

    def _unseen_s(self, write: Landed) -> dict[str, float]:
        """By each Region that a fault kept it from."""
        source, at = self._source(write), write.at - self._origin
        waits = self._waits.get((write.descent.group, write.descent.rank), {})
        return {
            target: round(max(0, waited.until - write.at), 3)
            for target, waited in ((region or self._home, waited) for region, waited in waits.items())
            for fault in self._faults
            if fault["body"]["region"]
            in ((source,) if fault["body"]["kind"] == "outage" else (source, target))
            and at <= fault["ended_at"]
            and waited.until - self._origin >= fault["at"]
        }

    def _stranded(
        self, write: Landed, ending: Ending, unseen: Mapping[str, float], fate: WriteFate, *, is_listed: bool
    ) -> StrandedWrite:
        parts = (f"{name} = {text}" for name, value in write.descent.key.items() for text in value.values())
        return {
            "table": ending.name,
            "key": printable(", ".join(parts)[:_MAX_KEY_CHARACTERS]),
            "request": write.request,
            "region": self._source(write),
            "at": round(write.at - self._origin, 3),
            "unseen_s": max(unseen.values(), default=None),
            "fate": fate,
            "is_listed": is_listed,
        }


class Failovers:
    """Each time from a request that failed until one was served in any Region. Show it the work in order.

    An application that has moved may go on asking whether its Region is back. Those errors are no outage.
    """

    def __init__(self, origin: float) -> None:
        self._origin = origin
        self._over: list[Wait] = []
        self._open: Wait | None = None

    @property
    def waits(self) -> list[Wait]:
        return [*self._over, self._open] if self._open else self._over

    def note(self, step: Step) -> None:
        began_at = self._open.began_at if self._open else step.began_at - self._origin
        wait = Wait(began_at, step.at - self._origin, is_over=not step.is_unserved)
        if step.is_unserved:
            self._open = wait
        elif self._open:
            self._over.append(wait)
            self._open = None


def _outcome(fate: Fate, *, is_settled: bool) -> WriteFate:
    match fate:
        case "discarded" | "unknown":
            return fate
    return "arrived" if is_settled else "waiting"


def _no_crossing(table: str, source: str, target: str) -> Crossing:
    return {
        "table": table,
        "source": source,
        "target": target,
        "unseen": 0,
        "longest_s": 0,
        "arrived": 0,
        "discarded": 0,
    }


def _table(group: str, ending: Ending, counts: Counter[tuple[str, str]]) -> GlobalTable:
    return {
        "table": ending.name,
        "regions": ending.regions,
        "differing": ending.differing,
        "discarded": counts[group, "discarded"],
        "unlisted": counts[group, "unlisted"],
        "wrongly_listed": counts[group, "wrongly_listed"],
        "unexplained": counts[group, "unexplained"],
    }
