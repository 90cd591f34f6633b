"""A designed table as the engine sees it: as much of it as is valid, and what is wrong with the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from console.designer.model.design import Entity, Key, Part, TableDesign
from console.designer.model.key_shapes import KeyShape, shape_of, shape_seen_in
from console.designer.model.problems import Problem, repeated_names
from console.designer.model.specimens import Specimen, entity_problems
from console.designer.model.tables import definition_of
from storeengine.errors import RequestError, ValidationError
from storeengine.items.schema import Table, TableDefinition
from storeengine.operations.requests.parameters import NAME

_STAND_IN_NAME = "unnamed"
_BARE_ENTITY = Entity("Item", count=0)


@dataclass(frozen=True, slots=True)
class Blueprint:
    design: TableDesign
    table: Table | None
    """None until the table's own keys are valid."""
    faults: list[Problem]
    """Why CreateTable would refuse it."""
    specimens: dict[str, Specimen] = field(default_factory=dict)
    unfit: dict[int, str] = field(default_factory=dict)
    """Why the entities at these positions have no specimen."""
    _shapes: dict[tuple[str, str], KeyShape] = field(default_factory=dict)

    @classmethod
    def of(cls, design: TableDesign) -> Self:
        definition, faults = _valid_part(design)
        if definition is None:
            return cls(design, None, faults)
        blueprint = cls(design, Table(1, "", 1, False, 0, definition), faults)
        for position, entity in enumerate(design.entities or (_BARE_ENTITY,)):
            try:
                blueprint.specimens.setdefault(entity.name, Specimen.of(entity, definition))
            except RequestError as error:
                blueprint.unfit[position] = error.message
        return blueprint

    @property
    def engine_table(self) -> Table:
        if self.table is None:
            raise ValidationError("Its table has no valid key yet.")
        return self.table

    def specimen_of(self, part: Part) -> Specimen:
        entities = self.design.entities or (_BARE_ENTITY,)
        name = part.entity or entities[0].name
        if name in self.specimens:
            return self.specimens[name]
        if any(entity.name == name for entity in entities):
            raise ValidationError(f"The entity {name} has an error.")
        raise ValidationError(f"The table has no entity named {name}.")

    def shape(self, specimen: Specimen, key: str) -> KeyShape:
        """What the entity has in this key: by its template or, without one, by its samples."""
        place = specimen.name, key
        if place not in self._shapes:
            if key in specimen.templates:
                numbers = {name for name, each in specimen.attributes.items() if each.type == "N"}
                self._shapes[place] = shape_of(specimen.templates[key], numbers)
            else:
                self._shapes[place] = shape_seen_in(self.sampled(specimen, key, "S"))
        return self._shapes[place]

    def sampled(self, specimen: Specimen, name: str, kind: str) -> list[str]:
        """The values of this type that the entity's samples have in an attribute, unchecked."""
        values = (each.item.get(name) for each in self.design.samples if each.entity == specimen.name)
        return [each[kind] for each in values if isinstance(each, dict) and isinstance(each.get(kind), str)]

    def problems(self) -> Iterator[Problem]:
        yield from self.faults
        entities = self.design.entities
        yield from repeated_names("entities", "an entity", [entity.name for entity in entities])
        if self.table is None:
            return
        if not entities:
            yield Problem(("entities",), "Add an entity to say how large and how many items are.", "warning")
        for position, entity in enumerate(entities):
            if position in self.unfit:
                yield Problem(("entities", position), self.unfit[position])
            for problem in entity_problems(entity, self.table.definition):
                yield problem.under("entities", position)


def _valid_part(design: TableDesign) -> tuple[TableDefinition | None, list[Problem]]:
    """Adds one thing at a time to the bare keys, so that each of the engine's refusals gets its place."""
    try:
        return definition_of(design), []
    except RequestError:
        faults = []
    if not design.partition_key.name:
        return None, [Problem(("partition_key",), "The table has no partition key yet.")]
    valid = TableDesign(_STAND_IN_NAME, design.partition_key, design.sort_key)
    try:
        definition_of(valid)
    except RequestError as error:
        return None, [Problem(("sort_key",), error.message)]

    def attempt(candidate: TableDesign, *path: str | int, message: str | None = None) -> TableDesign:
        try:
            definition_of(candidate)
        except RequestError as error:
            faults.append(Problem(path, message or error.message))
            return valid
        return candidate

    valid = attempt(replace(valid, name=design.name), "name", message=_name_fault("table", design.name))
    for member in ("capacity", "stream", "settings"):
        valid = attempt(replace(valid, **{member: getattr(design, member)}), member)
    for position, index in enumerate(design.indexes):
        message = _name_fault("index", index.name)
        if index.kind == "global" and not all(key.name for key in index.partition_keys or (Key(),)):
            message = message or f"The index {index.name} has no partition key yet."
        valid = attempt(replace(valid, indexes=(*valid.indexes, index)), "indexes", position, message=message)
    return definition_of(valid), faults


def _name_fault(noun: str, name: str) -> str | None:
    if not NAME.check("name", name):
        return None
    return f"The {noun} needs a name of 3 to 255 letters, digits, underscores, hyphens or dots."
