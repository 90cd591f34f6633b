"""Whether a run speaks for a saved drill. A name is not enough: an unsaved or earlier text has it too."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from console.lab.drills import library
from console.lab.drills.format import parse
from console.lab.drills.models import Run
from console.lab.drills.plan import Plan
from console.lab.drills.yaml_lines import DrillError
from storeengine import sandboxes
from storeengine.errors import ResourceNotFoundError


def is_as_saved(drill: str, source: str) -> bool:
    """Whether the drill that has this name now does what `source` does."""
    try:
        return _do_the_same(library.find(drill).source, source)
    except ResourceNotFoundError:
        return False


def newest_runs(entries: Iterable[library.Entry]) -> list[int]:
    """The id of the newest run of each drill as it is now, if it has one."""
    saved = {entry.name: entry.source for entry in entries}
    # A run of a command speaks for that command.
    own = Run.objects.filter(drill__in=saved, sandbox=sandboxes.DEFAULT)
    texts = own.order_by("drill", "source", "-id").distinct("drill", "source")
    newest: dict[str, int] = {}
    for run_id, drill, source in sorted(texts.values_list("id", "drill", "source"), reverse=True):
        if drill not in newest and _do_the_same(saved[drill], source):
            newest[drill] = run_id
    return list(newest.values())


def _do_the_same(one: str, other: str) -> bool:
    try:
        return one == other or _essence(one) == _essence(other)
    except DrillError:
        return False


@lru_cache(maxsize=128)
def _essence(source: str) -> Plan:
    """The plan without its words and layout, which change no verdict."""
    plan = parse(source)
    return replace(
        plan,
        name="",
        description="",
        workloads=tuple(replace(load, line=0) for load in plan.workloads),
        steps=tuple(replace(step, line=0) for step in plan.steps),
    )
