"""Finds the entities that a part of a pattern touches, and guesses those that no sample shows."""

import re
from collections.abc import Iterable
from dataclasses import replace
from math import ceil

from console.designer.model.blueprints import Blueprint
from console.designer.model.design import (
    MAX_ATTRIBUTES,
    MAX_ENTITIES,
    Attribute,
    Entity,
    IndexDesign,
    Sample,
    TableDesign,
)
from console.designer.model.tables import key_attributes, keys_of
from console.traffic.designs.drafting import names
from console.traffic.model.patterns import Part, Term
from console.traffic.model.templates import BLANK
from storeengine.items.types import Item

PADDING = "otherAttributes"
"""Stands for the bytes of a guessed entity that no expression names."""

_MADE_UP_SAMPLES = 2
_MADE_UP_VALUE_BYTES = 16


class Entities:
    """One table's, by name. They are completed as the patterns are read."""

    def __init__(self, table: TableDesign) -> None:
        self.table = table
        self.by_name = {entity.name: entity for entity in table.entities}
        self.guessed: set[str] = set()
        self._key_types = {key.name: key.type for key in key_attributes(table)}

    def index(self, name: str) -> IndexDesign | None:
        return next((index for index in self.table.indexes if index.name == name), None)

    def keys_of(self, index_name: str = "") -> list[str]:
        return [key.name for keys in keys_of(self.table, self.index(index_name)) for key in keys]

    def held(self, name: str) -> set[str]:
        entity = self.by_name[name]
        return {*entity.keys, *(each.name for each in entity.attributes if not each.only_in_keys)}

    def touched_by(self, part: Part) -> list[str]:
        """At least one, and the most numerous first."""
        keys = self.keys_of(part.index)
        inside = [name for name in self.by_name if self.held(name) >= set(keys)]
        fits = {name: min((self._fit(name, term) for term in part.key), default=1) for name in inside}
        if best := max(fits.values(), default=0):
            found = [name for name in inside if fits[name] == best]
            return sorted(found, key=lambda name: -self.by_name[name].count)
        # Writes show which entities an index holds, and only a Query shows their keys there.
        unkeyed = [
            name for name in inside if name in self.guessed and not self.by_name[name].keys.keys() & keys
        ]
        name = unkeyed[0] if unkeyed and part.index else self._guess(part)
        self._give_templates(name, part.key)
        return [self.holding(name, keys)]

    def holding(self, name: str, wanted: Iterable[str]) -> str:
        """The entity, with these attributes. A key would move its items into an index, so makes a variant."""
        entity, lacking = self.by_name[name], sorted(set(wanted) - self.held(name))
        if name not in self.guessed and self._key_types.keys() & lacking and len(self.by_name) < MAX_ENTITIES:
            name = names.free(f"{name} with {names.some(lacking)}", self.by_name)
            entity = replace(entity, name=name, count=0, variant_of=entity.family)
        kept = [each for each in entity.attributes if each.name not in lacking]
        added = [Attribute(each, self._key_types.get(each, "S")) for each in lacking]
        self.by_name[name] = replace(entity, attributes=(*kept, *added)[:MAX_ATTRIBUTES])
        return name

    def measure(self, name: str, count: int, size_bytes: float) -> None:
        """For an entity that was guessed."""
        entity = replace(self.by_name[name], count=count)
        specimen = Blueprint.of(replace(self.table, entities=(entity,))).specimens.get(name)
        padding = ceil(size_bytes) - specimen.size_in(None) - len(PADDING) if specimen else 0
        if padding > 0 and len(entity.attributes) < MAX_ATTRIBUTES:
            entity = replace(entity, attributes=(*entity.attributes, Attribute(PADDING, "S", padding)))
        self.by_name[name] = entity

    def finished(self) -> TableDesign:
        """An entity without samples gets made-up ones, so that its patterns have something to run on."""
        table = replace(self.table, entities=tuple(self.by_name.values()))
        sampled, samples = {each.entity for each in table.samples}, list(table.samples)
        for name, specimen in Blueprint.of(table).specimens.items() if table.entities else ():
            for _ in range(0 if name in sampled else _MADE_UP_SAMPLES):
                item = specimen.item(len(samples) + 1, max_value_bytes=_MADE_UP_VALUE_BYTES)
                # A key without a field has room for one item only.
                if not any(self._has_key_of(each.item, item) for each in samples):
                    samples.append(Sample(name, specimen.opened(item)))
        return replace(table, samples=tuple(samples))

    def _has_key_of(self, one: Item, other: Item) -> bool:
        return all(one[key] == other[key] for key in self.keys_of())

    def _fit(self, name: str, term: Term) -> int:
        """2 if the entity has just this template, 1 if its keys may fit it, and 0 if they cannot."""
        key, operator, template = term
        own = names.blanked(self.by_name[name].keys.get(key, "")) or BLANK
        samples = (each.item.get(key, {}) for each in self.table.samples if each.entity == name)
        texts = [own, *(value["S"] for value in samples if "S" in value)]
        if operator != "=":
            head = template.partition(BLANK)[0]
            return 2 * any(text.startswith(head) for text in texts)
        if own == template:
            return 2
        return any(matches(template, text) for text in texts) or (own != BLANK and matches(own, template))

    def _guess(self, part: Part) -> str:
        if len(self.by_name) >= MAX_ENTITIES:
            return next(reversed(self.by_name))
        templates = [_whole(term) for term in part.key] or [BLANK]
        name = names.free(names.entity_name(templates), self.by_name)
        self.by_name[name] = Entity(name, 0)
        self.guessed.add(name)
        return self.holding(name, self.keys_of())

    def _give_templates(self, name: str, terms: Iterable[Term]) -> None:
        entity = self.by_name[name]
        attributes, templates = {each.name: each for each in entity.attributes}, dict(entity.keys)
        for term in terms if name in self.guessed else ():
            key, template = term[0], _whole(term)
            if template == BLANK or key in templates or self._key_types.get(key) != "S":
                continue
            fields: list[str] = []
            for stem in names.field_stems(template):
                fields.append(names.field_name(stem, {*fields, *self._key_types}))
                attributes.setdefault(fields[-1], Attribute(fields[-1], only_in_keys=True))
            templates[key] = names.with_fields(template, fields)
            attributes.pop(key, None)
        self.by_name[name] = replace(entity, attributes=tuple(attributes.values()), keys=templates)


def matches(template: str, text: str) -> bool:
    return re.fullmatch("[^#]+".join(map(re.escape, template.split(BLANK))), text) is not None


def _whole(term: Term) -> str:
    """A prefix is not all of a key."""
    _, operator, template = term
    return template if operator == "=" or template.endswith(BLANK) else template + BLANK
