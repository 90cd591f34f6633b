"""The editor's reference, taken from the same catalogues that a drill is checked against."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from console.cluster.fault_kinds import KINDS
from console.lab.drills import roles
from console.lab.drills.objectives import ABORT_CONDITIONS, OBJECTIVES, Measure
from console.lab.workloads.registry import WORKLOADS

_UNITS = {"s": ", in seconds", "ms": ", in milliseconds", "share": ", from 0 to 1", "count": ""}


class Word(NamedTuple):
    name: str
    meaning: str
    settings: Sequence[str] = ()


class Topic(NamedTuple):
    title: str
    note: str
    words: list[Word]


def topics() -> list[Topic]:
    workloads = [Word(name, one.summary, [s.name for s in one.settings]) for name, one in WORKLOADS.items()]
    faults = [
        Word(kind.name, kind.help, [field.name for field in (*kind.targets, *kind.settings)])
        for kind in KINDS.values()
    ]
    targets = [
        Word("node", "A node's name, or one of these.", list(roles.NODE_ROLES)),
        Word("zone", "A zone's name, or one of these.", list(roles.ZONE_ROLES)),
        Word("region", "A Region's name, or one of these.", list(roles.REGION_ROLES)),
        Word("workload", "In place of a table or queue: the scratch one of this workload."),
        Word("every", f"Seconds between the turns of {roles.EACH_NODE} or {roles.EACH_ZONE}."),
    ]
    return [
        Topic("Workloads", "or watch: true", workloads),
        Topic("Faults", "each with at, kind and seconds", faults),
        Topic("Targets", "names or roles", targets),
        Topic("Objectives", "the most that still passes", _measures(OBJECTIVES)),
        Topic("Abort", "the most before the run is stopped", _measures(ABORT_CONDITIONS)),
    ]


def _measures(measures: Mapping[str, Measure]) -> list[Word]:
    return [Word(name, f"{one.title}{_UNITS[one.unit]}.") for name, one in measures.items()]
