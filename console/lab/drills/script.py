"""A plan laid out for one cluster and one seed."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from random import Random

from console.cluster.fault_kinds import KINDS
from console.lab.drills import random_faults, roles
from console.lab.drills.plan import MAX_CALLS, MAX_SECONDS, MAX_SEED, Plan, Step
from console.lab.drills.yaml_lines import DrillError, no_such
from console.lab.workloads.registry import WORKLOADS
from console.lab.workloads.settings import ANY_ZONE, EACH_ZONE

_NO_SECOND_REGION = (
    "This drill needs a second Region, and the cluster has one. Add the Region of your replicas on the "
    "console's Regions page, or name both with `--regions us-east-1,eu-west-1` when the cluster starts."
)


@dataclass(frozen=True, slots=True)
class Script:
    steps: list[Step]
    seconds: float
    keeps_gaps: bool
    """Whether a fault that starts late puts off the rest. Random ones are meant to overlap, and do not."""


def lay_out(plan: Plan, cast: roles.Cast, tables: Collection[str] | None, seed: int) -> Script:
    """Raises DrillError for a name that the cluster does not have. `tables` is None for a command's drill.

    A fault on each node or zone becomes its turns, which put off the later faults and the drill's end.
    """
    _check_names(plan, cast, tables)
    is_users = tables is None or plan.watches
    if is_users and len(cast.regions) == 1 and (line := second_region_line(plan)):
        raise DrillError.at(line, _NO_SECOND_REGION)
    chance = Random(seed)
    planned = list(plan.steps)
    if plan.random_faults:
        planned = random_faults.draw(plan.random_faults, plan.seconds, plan.workloads, cast, chance)
        if tables is None:
            planned = [*map(_sparing_trail, planned)]
    steps: list[Step] = []
    delay_s = 0.0
    calls_per_s = sum(WORKLOADS[load.kind].validate(load.settings)["rate"] for load in plan.workloads)
    for step in planned:
        body = step.body
        if "seed" in KINDS[body["kind"]].fields and "count" not in body:
            body = {"seed": chance.randint(0, MAX_SEED)} | body
        field, targets = ("node", cast.nodes) if "node" in body else ("zone", cast.zones)
        for turn, one in enumerate([body | {field: name} for name in targets] if step.every else [body]):
            delay_s += (step.every or 0) if turn else 0
            steps.append(replace(step, at=step.at + delay_s, body=one))
        if plan.seconds + delay_s > MAX_SECONDS:
            raise DrillError.at(step.line, f"With all of these turns, the drill would pass {MAX_SECONDS} s.")
        if calls_per_s * (plan.seconds + delay_s) > MAX_CALLS:
            cause = f"With all of these turns, the drill would make more than {MAX_CALLS:,} calls."
            raise DrillError.at(step.line, cause)
    return Script(steps, plan.seconds + delay_s, keeps_gaps=not plan.random_faults)


def _sparing_trail(step: Step) -> Step:
    """A killed `api` loses some of a command's trail, and the drill could never pass."""
    return replace(step, body=step.body | {"kind": "freeze"}) if step.body.get("process") == "api" else step


def second_region_line(plan: Plan) -> int | None:
    """Where the drill first asks for one, if it does."""
    lines = [load.line for load in plan.workloads if WORKLOADS[load.kind].is_global]
    lines += [step.line for step in plan.steps if step.body.get("region") == roles.OTHER_REGION]
    return min(lines, default=None)


def _check_names(plan: Plan, cast: roles.Cast, tables: Collection[str] | None) -> None:
    def check(noun: str, names: Collection[str], known: Collection[str], line: int) -> None:
        for name in names:
            if name not in known:
                raise DrillError.at(line, no_such(noun, name, known))

    for load in plan.workloads:
        known = [*cast.zones, ANY_ZONE, EACH_ZONE, *roles.ZONE_ROLES]
        check("zone", [load.settings.get("zone", ANY_ZONE)], known, load.line)
    for step in plan.steps:
        nodes, zones = roles.targets(step.body)
        check("node", nodes, [*cast.nodes, *roles.NODE_ROLES], step.line)
        check("zone", zones, [*cast.zones, *roles.ZONE_ROLES], step.line)
        if "region" in step.body:
            check("Region", [step.body["region"]], [*cast.regions, *roles.REGION_ROLES], step.line)
        elif (
            tables is not None
            and not step.workload
            and "table" in step.body
            and step.body["table"] not in tables
        ):
            cause = f"There is no table `{step.body['table']}`. For a scratch table, name its `workload`."
            raise DrillError.at(step.line, cause)
