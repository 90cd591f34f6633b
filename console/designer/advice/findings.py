"""What a rule is given, and what it gives back."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from console.designer.model.blueprints import Blueprint
from console.designer.model.design import Design, TableDesign
from console.designer.model.edits import Edit
from console.designer.model.plans import Plan
from console.designer.model.problems import Path
from console.designer.model.specimens import Specimen
from console.designer.model.work import Work
from console.designer.model.workloads import work_of
from storeengine.errors import ValidationError
from storeengine.items.schema import Index, TableDefinition

Severity: TypeAlias = Literal["error", "warning", "saving"]


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    severity: Severity
    path: Path
    title: str
    reason: str
    label: str | None = None
    """Without one the edits only give a price, as they are not the whole remedy."""
    edits: tuple[Edit, ...] = ()
    really: tuple[Edit, ...] = ()
    """Edits that show what the design costs now, where it cannot run as it is written."""


@dataclass(frozen=True, slots=True)
class Use:
    plan: Plan
    work: Work

    @property
    def path(self) -> Path:
        return "patterns", self.work.position

    @property
    def name(self) -> str:
        name = self.work.pattern.name
        return f"“{name}”" if name else f"Pattern {self.work.position + 1}"

    def edit(self, member: str, value: object) -> Edit:
        return Edit((*self.path, member), value)


@dataclass(frozen=True, slots=True)
class Subject:
    """One table, and the patterns that use it."""

    design: Design
    position: int
    blueprint: Blueprint
    uses: list[Use]

    @classmethod
    def of(cls, design: Design, position: int) -> Self | None:
        blueprint = Blueprint.of(design.tables[position])
        if blueprint.table is None:
            return None
        uses = []
        for place, pattern in enumerate(design.patterns):
            if design.table_of(pattern) is blueprint.design:
                with suppress(ValidationError):
                    plan = Plan.of(pattern, blueprint)
                    uses.append(Use(plan, work_of(plan, place)))
        return cls(design, position, blueprint, uses)

    @property
    def table(self) -> TableDesign:
        return self.blueprint.design

    @property
    def definition(self) -> TableDefinition:
        return self.blueprint.engine_table.definition

    @property
    def path(self) -> Path:
        return "tables", self.position

    def path_of(self, index: Index | None) -> Path:
        if index is None:
            return self.path
        return *self.path, "indexes", [each.name for each in self.table.indexes].index(index.name)

    def entity_path(self, specimen: Specimen) -> Path:
        names = [each.name for each in self.table.entities]
        return (*self.path, "entities", names.index(specimen.name)) if names else self.path

    def readers_of(self, index: Index | None) -> list[Use]:
        return [use for use in self.uses if use.work.pattern.is_read and use.plan.source.index is index]

    def paid_by(self, index: Index | None) -> set[str | None]:
        """Whose units count against it. Local indexes count with their table."""
        return {index.name} if index else {None, *(each.name for each in self.definition.local_indexes)}

    def held_by(self, index: Index | None) -> list[Specimen]:
        return [specimen for specimen in self.blueprint.specimens.values() if specimen.size_in(index)]


def listed(names: Iterable[str]) -> str:
    *others, last = sorted(names)
    if len(others) > 5:
        others, last = others[:5], f"{len(others) - 4} more"
    return f"{', '.join(others)} and {last}" if others else last
