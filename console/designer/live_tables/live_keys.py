"""Whether a live table's items have the index keys that their entities' templates give, and adding them.

DynamoDB fills a new index only from items that have its keys, and a template is only the design's word.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from console.designer.live_tables.loading import items_in, revise_items
from console.designer.model import key_templates
from console.designer.model.blueprints import Blueprint
from console.designer.model.key_shapes import exactly
from console.designer.model.samples import Samples
from console.designer.model.specimens import Specimen, key_types
from storeengine.errors import ValidationError
from storeengine.items.schema import TableDefinition
from storeengine.items.types import Item, Value
from storeengine.operations.requests.keys import key_of_item

MAX_SURVEYED_ITEMS = 10_000
MAX_SURVEYED_BYTES = 32 << 20

Gap: TypeAlias = Literal["missing", "different", "unknown", "surplus", "misplaced"]
"""An index key that can be added, that has another value, that the design cannot make for the item, or that
its entity should not have; and a key of the table that no entity would have given it."""


@dataclass(slots=True)
class Survey:
    seen: int = 0
    is_whole: bool = True
    items: Counter[Gap] = field(default_factory=Counter)
    names: dict[Gap, set[str]] = field(default_factory=dict)

    def of(self, gap: Gap) -> str:
        """Such as "GSI1PK, GSI1SK in 3 items"."""
        count = self.items[gap]
        items = f"{count:,} {'item' if count == 1 else 'items'}"
        among = "" if self.is_whole else f" of the first {self.seen:,}"
        return f"{', '.join(sorted(self.names[gap]))} in {items}{among}"


@dataclass(frozen=True)
class LiveKeys:
    blueprint: Blueprint
    samples: Samples

    @cached_property
    def has_templates(self) -> bool:
        return any(name in each.templates for each in self._specimens for name in self._keys[each.name])

    def survey(self) -> Survey:
        survey, size_bytes = Survey(), 0
        has_rules = self._definition.indexes or any(each.templates for each in self._specimens)
        for stored in items_in(self.blueprint.design.name) if has_rules else ():
            if survey.seen >= MAX_SURVEYED_ITEMS or size_bytes >= MAX_SURVEYED_BYTES:
                survey.is_whole = False
                break
            survey.seen, size_bytes = survey.seen + 1, size_bytes + stored.size
            gaps = list(self._gaps(stored.decode()))
            survey.items.update({gap for gap, _, _ in gaps})
            for gap, name, _ in gaps:
                survey.names.setdefault(gap, set()).add(name)
        return survey

    def mend(self, wanted: set[Gap], on_written: Callable[[], None]) -> None:
        """Goes through the whole table."""

        def mended(item: Item) -> Item:
            return item | {name: value for gap, name, value in self._gaps(item) if value and gap in wanted}

        revise_items(self.blueprint.design.name, mended, on_written)

    @property
    def _definition(self) -> TableDefinition:
        return self.blueprint.engine_table.definition

    @cached_property
    def _specimens(self) -> list[Specimen]:
        return list(self.blueprint.specimens.values())

    @cached_property
    def _keys(self) -> dict[str, set[str]]:
        """By entity, the keys that put it into its indexes."""
        definition = self._definition
        own = {key.name for key in definition.keys.attributes}
        return {
            each.name: {
                key.name for index in definition.indexes if each.is_in(index) for key in index.keys.attributes
            }
            - own
            for each in self._specimens
        }

    def _gaps(self, item: Item) -> Iterator[tuple[Gap, str, Value | None]]:
        """A value is given only if every entity that the item may be agrees on it."""
        row, sample = self.samples.items.get(key_of_item(self._definition.keys, item), (None, None))
        entities = self._entities_of(item, row.entity if row else "")
        if sample is None and not any(self._is_keyed_as(each, item) for each in entities):
            yield from (("misplaced", key.name, None) for key in self._definition.keys.attributes)
        for name in self._surplus(item, entities) - (sample or {}).keys():
            yield "surplus", name, None
        for name in set().union(*(self._keys[each.name] for each in entities)):
            first, *others = (self._made(each, name, item) for each in entities)
            if first and all(each == first for each in others):
                if item.get(name) != first:
                    yield "different" if name in item else "missing", name, first
            elif self._types[name] not in item.get(name, ()) and (sample is None or name in sample):
                is_expected = all(name in self._keys[each.name] for each in entities)
                if first or any(others) or is_expected:
                    yield "unknown", name, None

    def _is_keyed_as(self, specimen: Specimen, item: Item) -> bool:
        """LINE#7 has the shape of LINE#{n:3}, but a pattern would look for LINE#007."""
        names = (key.name for key in self._definition.keys.attributes)
        return all(self._made(specimen, name, item) in (None, item[name]) for name in names)

    def _surplus(self, item: Item, entities: list[Specimen]) -> set[str]:
        """What is left of a template that was removed. An entity's attributes say too little to tell."""
        return {
            key.name
            for index in self._definition.indexes
            if entities and not any(each.is_in(index) for each in entities)
            if all(key.name in item for key in index.keys.attributes)
            for key in index.keys.attributes
        } - self._not_by_template

    @cached_property
    def _not_by_template(self) -> set[str]:
        own = {key.name for key in self._definition.keys.attributes}
        return own.union(*(each.attributes for each in self._specimens))

    def _made(self, specimen: Specimen, name: str, item: Item) -> Value | None:
        if name in specimen.templates:
            with suppress(ValidationError):
                return key_templates.key_from(
                    specimen.templates[name], self._types[name], specimen.opened(item)
                )
        return None

    @cached_property
    def _types(self) -> dict[str, str]:
        return key_types(self._definition)

    def _entities_of(self, item: Item, sampled_as: str) -> list[Specimen]:
        """Those whose templates fit its key. Its attributes, and then the samples, may narrow them down."""
        keys = [key.name for key in self._definition.keys.attributes]

        def fits(each: Specimen, key: str) -> bool:
            if self._made(each, key, item) == item[key]:
                return True
            return self.blueprint.shape(each, key).meets(exactly(key_templates.text_of(item[key]) or ""))

        found = [
            each for each in self._specimens if all(fits(each, key) for key in keys if key in each.templates)
        ]
        if len(found) > 1:
            found = [each for each in found if all(fits(each, key) for key in keys)] or found
            whole = [each for each in found if each.attributes.keys() <= each.opened(item).keys()]
            found = [
                each
                for each in whole
                if not any(each.attributes.keys() < one.attributes.keys() for one in whole)
            ] or found
            # An item may have become another variant since it was a sample.
            families = {each.entity.family for each in found if each.name == sampled_as}
            found = [each for each in found if each.entity.family in families] or found
        return found
