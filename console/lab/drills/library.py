"""The drills that can be run by name: the built-in files, and those that users saved."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from console.common.rest.edits import Values, merged
from console.lab.drills.format import parse
from console.lab.drills.models import Drill, Run
from console.lab.drills.yaml_lines import DrillError
from storeengine.errors import ResourceInUseError, ResourceNotFoundError, ValidationError

TEMPLATE = """\
name: my-drill
description: Crash the busiest leader while clients draw numbers from counters.
seconds: 20
workloads:
  - kind: counters
faults:
  - {at: 5, kind: crash, node: busiest-leader, seconds: 8}
objectives:
  recovery_s: 10
  lost_writes: 0
abort:
  outage_s: 30
"""


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    description: str
    source: str
    built_in: bool
    seconds: float


def entries() -> list[Entry]:
    saved = {drill.name: _saved(drill) for drill in Drill.objects.all()}
    return list((built_in() | saved).values())


def find(name: str) -> Entry:
    """A saved drill wins, as it had the name before a release built one in."""
    if name in built_in() and not Drill.objects.filter(name=name).exists():
        return built_in()[name]
    return _saved(_own(name, Drill.objects.all()))


def hold(name: str) -> None:
    """Keep a drill from being renamed or deleted until this transaction ends."""
    list(Drill.objects.select_for_update().filter(name=name))
    find(name)


@transaction.atomic
def save(source: str, replacing: str | None = None, seen: Values | None = None) -> Entry:
    """Keep a drill under the name that it gives itself, as a new one or in place of another."""
    drill = Drill() if replacing is None else _own(replacing, Drill.objects.select_for_update())
    source = merged(seen, {"source": source}, {"source": drill.source})["source"]
    entry = _entry(source, built_in=False)
    if entry.name in built_in() and entry.name != replacing:
        raise ResourceInUseError(f"{entry.name} is the name of a built-in drill. Choose another.")
    drill.name, drill.source = entry.name, source
    try:
        with transaction.atomic():
            drill.save()
    except IntegrityError:
        raise ResourceInUseError(f"There is already a drill named {entry.name}.") from None
    if replacing not in (None, entry.name):
        Run.objects.filter(drill=replacing).update(drill=entry.name)
    return entry


@transaction.atomic
def delete(name: str) -> None:
    """Its runs stay."""
    _own(name, Drill.objects.select_for_update()).delete()


@cache
def built_in() -> dict[str, Entry]:
    files = sorted(Path(__file__).with_name("built_in").glob("*.yaml"))
    return {file.stem: _entry(file.read_text(encoding="utf-8"), built_in=True) for file in files}


def _own(name: str, drills: QuerySet[Drill]) -> Drill:
    if "\0" not in name and (drill := drills.filter(name=name).first()):
        return drill
    if name in built_in():
        raise ValidationError(f"{name} is built in, and cannot be changed. Save a copy under another name.")
    raise ResourceNotFoundError(f"There is no drill named {name}.")


def _entry(source: str, *, built_in: bool) -> Entry:
    plan = parse(source)
    return Entry(plan.name, plan.description, source, built_in, plan.seconds)


def _saved(drill: Drill) -> Entry:
    try:
        return _entry(drill.source, built_in=False)
    except DrillError as error:
        # It was saved under other rules, and must stay within reach of the editor.
        return Entry(drill.name, error.message, drill.source, built_in=False, seconds=0)
