"""Reads a drill's file, and says where and why a bad one is wrong. See docs/reference/drill-files.md."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from console.cluster.fault_kinds import KINDS
from console.cluster.faults.bodies import validate
from console.lab.drills import roles
from console.lab.drills.objectives import ABORT_CONDITIONS, OBJECTIVES, Measure
from console.lab.drills.plan import MAX_CALLS, MAX_SECONDS, MAX_SEED, Load, Plan, Step
from console.lab.drills.random_faults import LEAST_FAULTS, LEAST_SECONDS
from console.lab.drills.yaml_lines import DrillError, YamlValue, load, no_such
from console.lab.workloads.registry import WORKLOADS
from console.lab.workloads.settings import SettingError
from storeengine.faults.rules import FaultError
from storeengine.items.types import Document

__all__ = ["NAME_PATTERN", "DrillError", "parse"]

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9_-]{0,62}"
MAX_WORKLOADS = 8
MAX_FAULTS = 100
MAX_CLIENTS = 128

_MEMBERS = (
    *("name", "description", "seconds", "seed", "workloads", "watch"),
    *("faults", "random_faults", "objectives", "abort"),
)
# Routes and pages have these where a drill's name could stand.
_RESERVED = ("check", "new", "runs", "compare")
_OF_THE_STEP = ("at", "every", "workload")


def parse(source: str) -> Plan:
    """Raises DrillError. Whether the nodes, zones and tables that it names exist is not looked at."""
    drill = load(source)
    given = drill.members(_MEMBERS)
    name = _name(drill["name"])
    if name in _RESERVED:
        raise drill["name"].error(f"The name `{name}` is reserved. Choose another.")
    seconds = drill["seconds"].number(1, MAX_SECONDS)
    workloads = _workloads(drill, seconds)
    objectives = _limits(drill["objectives"], OBJECTIVES)
    if not workloads and "lost_writes" in objectives:
        raise drill["objectives"]["lost_writes"].error("A drill that only watches cannot count lost writes.")
    steps = _steps(drill["faults"], seconds, {one.name: one for one in workloads})
    return Plan(
        name=name,
        description=drill["description"].text(500),
        seconds=seconds,
        seed=int(drill["seed"].number(0, MAX_SEED, whole=True)) if "seed" in given else None,
        workloads=tuple(_expecting_duplicates(one, steps) for one in workloads),
        steps=steps,
        random_faults=_random_faults(drill, seconds, workloads) if "random_faults" in given else 0,
        objectives=objectives,
        abort=_limits(drill["abort"], ABORT_CONDITIONS),
    )


def _name(name: YamlValue) -> str:
    if not isinstance(name.value, str) or not re.fullmatch(NAME_PATTERN, name.value):
        missing = "is missing. It " * (name.value is None)
        raise name.error(f"`name` {missing}must be a word of up to 63 letters, digits, `-` and `_`.")
    return name.value


def _workloads(drill: YamlValue, seconds: float) -> tuple[Load, ...]:
    entries, watch = drill["workloads"].entries(MAX_WORKLOADS), drill["watch"]
    if not isinstance(watch.value, bool | None):
        raise watch.error("`watch` must be true or false.")
    if watch.value and entries:
        raise watch.error("A drill either runs `workloads` or watches your own traffic, not both.")
    if not watch.value and not entries:
        raise drill["workloads"].error(
            "A drill needs `workloads`, or `watch: true` to watch your own traffic."
        )
    loads: dict[str, Load] = {}
    calls = clients = 0
    for entry in entries:
        one, options = _workload(entry)
        if loads.setdefault(one.name, one) is not one:
            raise entry.error(f"There is already a workload named {one.name}. Give this one another `name`.")
        calls, clients = calls + options["rate"] * seconds, clients + options["clients"]
        if calls > MAX_CALLS:
            raise entry.error(f"A drill makes at most {MAX_CALLS:,} calls. Lower `rate` or `seconds`.")
        if clients > MAX_CLIENTS:
            raise entry.error(f"A drill has at most {MAX_CLIENTS} clients in all.")
    return tuple(loads.values())


def _workload(entry: YamlValue) -> tuple[Load, Document]:
    settings = {"kind": entry.value} if isinstance(entry.value, str) else entry.members()
    kind = settings.pop("kind", None)
    if kind is None:
        raise entry.error(f"A workload needs a `kind`: one of {', '.join(WORKLOADS)}.")
    if not isinstance(kind, str) or kind not in WORKLOADS:
        raise entry["kind"].error(no_such("workload", kind, WORKLOADS))
    name = kind if settings.pop("name", None) is None else _name(entry["name"])
    if len(name) > (most := WORKLOADS[kind].longest_name):
        raise entry["name"].error(f"The `name` of a {kind} workload has at most {most} characters.")
    if (role := roles.spelled(settings.get("zone"))) in roles.ZONE_ROLES:
        if role in (roles.EACH_ZONE, roles.SAME_ZONE):
            raise entry["zone"].error(f"`{role}` is for faults. To have clients in every zone, write `each`.")
        settings["zone"] = role
    try:
        return Load(name, kind, settings, entry["zone"].line), WORKLOADS[kind].validate(settings)
    except SettingError as error:
        raise entry[error.name].error(str(error)) from None


def _expecting_duplicates(load: Load, steps: tuple[Step, ...]) -> Load:
    """Duplicates that the drill itself forces must not count against the store."""
    is_hit = load.kind == "queue" and any(
        step.body["kind"] == "duplicate" and (step.workload == load.name or "queue" not in step.body)
        for step in steps
    )
    return replace(load, settings=load.settings | {"duplicates": True}) if is_hit else load


def _steps(faults: YamlValue, seconds: float, workloads: Mapping[str, Load]) -> tuple[Step, ...]:
    steps = sorted((_step(entry, seconds, workloads) for entry in faults.entries(MAX_FAULTS)), key=_start)
    for earlier, step in pairwise(steps):
        if earlier.stops_control and step.at < earlier.ends_at:
            cause = f"No fault can be set while the control database is down, until {earlier.ends_at:g} s."
            raise DrillError.at(step.line, f"{cause} Start this one before the outage, or after it.")
    has_node = has_zone = False
    for step in steps:
        nodes, zones = roles.targets(step.body)
        if (roles.SAME_NODE in nodes and not has_node) or (roles.SAME_ZONE in zones and not has_zone):
            raise DrillError.at(step.line, "No earlier fault has a target that this one could share.")
        has_node, has_zone = has_node or bool(nodes), has_zone or bool(nodes or zones)
    return tuple(steps)


def _start(step: Step) -> float:
    return step.at


def _step(entry: YamlValue, seconds: float, workloads: Mapping[str, Load]) -> Step:
    given = entry.members()
    at = entry["at"].number(0, seconds)
    body = {name: value for name, value in given.items() if name not in _OF_THE_STEP}
    stand_ins = _stand_ins(entry, body, workloads) if "workload" in given else {}
    try:
        body = validate(body | stand_ins)
    except FaultError as error:
        named = "" if error.field in error.message or error.field == "kind" else f"`{error.field}`: "
        raise entry[error.field].error(named + error.message) from None
    if "seed" not in given:
        body.pop("seed", None)  # The run's seed decides it.
    body = roles.respelled(body)
    if body.get("process") == "worker":
        raise entry["process"].error("A drill runs in the worker, so it would not outlive this fault.")
    if body.get("process") == "api" and not workloads:
        raise entry["process"].error("Traffic is counted by `api`, so watching cannot see that it is down.")
    aim = "queue" if "queue" in stand_ins else "table"
    step = Step(at, body, entry.line, given.get("workload"), _every(entry, body), aim)
    if step.ends_at > seconds:
        raise entry["seconds"].error(
            f"This fault ends at {step.ends_at:g} s, and the drill at {seconds:g} s."
        )
    return step


def _stand_ins(entry: YamlValue, body: Document, workloads: Mapping[str, Load]) -> Document:
    """The members that `workload` supplies. The real name is known only once the drill runs."""
    place, name = entry["workload"], entry["workload"].value
    if not workloads:
        raise place.error("This drill has no workloads. Name a `table`.")
    if not isinstance(name, str) or name not in workloads:
        raise place.error(no_such("workload in this drill named", name, workloads))
    kind = KINDS.get(str(body.get("kind")))
    aim = WORKLOADS[workloads[name].kind].aim
    if kind and aim not in kind.fields:
        which = f"cannot hit {name}" if {"table", "queue"} & {*kind.fields} else "takes no `workload`"
        raise place.error(f"`{kind.name}` does not aim at a {aim}, so it {which}.")
    if "queue" in body:
        raise place.error("Give either `workload` or `queue`.")
    if "table" in body or "index" in body:
        raise place.error("Give either `workload`, or `table` and `index`.")
    if not kind or "index" not in kind.fields or not kind.fields["index"].required:
        return {aim: name + WORKLOADS[workloads[name].kind].suffix}
    if (index := WORKLOADS[workloads[name].kind].index) is None:
        raise place.error(f"The table of {name} has no global index.")
    return {"table": name, "index": index}


def _every(entry: YamlValue, body: Document) -> float | None:
    nodes, zones = roles.targets(body)
    turns = [target for target in nodes + zones if target in (roles.EACH_NODE, roles.EACH_ZONE)]
    if turns and turns != [body.get("node") or body.get("zone")]:
        raise entry.error("`each-node` and `each-zone` can only be a fault's `node` or `zone`.")
    if turns:
        return entry["every"].number(body["seconds"], MAX_SECONDS)
    if "every" in entry.value:
        raise entry["every"].error("`every` goes with `each-node` or `each-zone`.")
    return None


def _random_faults(drill: YamlValue, seconds: float, workloads: tuple[Load, ...]) -> int:
    place = drill["random_faults"]
    count = int(place.number(LEAST_FAULTS, MAX_FAULTS, whole=True))
    if drill["faults"].value:
        raise place.error("A drill has either `faults` or `random_faults`, not both.")
    if not workloads:
        raise place.error("`random_faults` needs `workloads` to aim at.")
    if seconds < LEAST_SECONDS:
        raise place.error(f"`random_faults` needs a drill of at least {LEAST_SECONDS} seconds.")
    return count


def _limits(place: YamlValue, known: Mapping[str, Measure]) -> dict[str, float]:
    return {
        name: place[name].number(0, known[name].highest, whole=known[name].unit == "count")
        for name in place.members(known)
    }
