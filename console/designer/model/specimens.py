"""An entity's typical item: how large it is, which indexes hold it, and made-up items just like it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import ceil, prod
from typing import Self
from zlib import crc32

from console.designer.model import key_templates
from console.designer.model.design import Attribute, Entity
from console.designer.model.made_up import made_up, possible_size
from console.designer.model.problems import Problem, repeated_names
from storeengine.errors import ValidationError
from storeengine.items.indexes import index_key, projected_names
from storeengine.items.keys import MAX_PARTITION_KEY_BYTES
from storeengine.items.schema import Index, KeyAttribute, TableDefinition
from storeengine.items.sizes import MAX_ITEM_BYTES, text_size, value_size
from storeengine.items.types import Item
from storeengine.operations.plans.index_checks import check_index_keys
from storeengine.operations.requests.keys import key_of_item


@dataclass(frozen=True, slots=True)
class Specimen:
    """Only keys are ever built to size it, so that a large item costs no more to analyse than a small one."""

    entity: Entity
    definition: TableDefinition
    attributes: dict[str, Attribute]
    """Those that no template makes. What a key needs and the entity lacks has a stand-in."""
    templates: dict[str, str]
    sizes: dict[str, int]
    """The bytes of every attribute, with its name."""
    keys: Item

    @classmethod
    def of(cls, entity: Entity, definition: TableDefinition) -> Self:
        """Raises ValidationError if the table would refuse such items."""
        templates = templates_of(entity, definition)
        attributes = {each.name: each for each in entity.attributes if each.name}
        for key in definition.keys.attributes:
            attributes.setdefault(key.name, Attribute(key.name, key.type))
        attributes = {name: each for name, each in attributes.items() if name not in templates}
        fields = [name for template in templates.values() for name in key_templates.names_in(template)]
        for name in fields:
            if name in templates:
                raise ValidationError(f"A template names {name}, which a template makes.")
            attributes.setdefault(name, Attribute(name))
        in_keys = {
            name: made_up(each.type, min(each.size, MAX_PARTITION_KEY_BYTES + 1), 0)
            for name in (*fields, *key_types(definition))
            if (each := attributes.get(name))
        }
        keys = with_keys(in_keys, templates, definition)
        for name in templates.keys() - keys.keys():
            raise ValidationError(f"The template of {name} names an attribute that is no S, N, B or BOOL.")
        key_of_item(definition.keys, keys)
        check_index_keys(definition, keys)
        unstored = unstored_names(entity, definition)
        sizes = {
            name: possible_size(each.type, each.size)
            for name, each in attributes.items()
            if name not in unstored
        }
        sizes |= {name: value_size(keys[name]) for name in templates}
        sizes = {name: text_size(name) + size for name, size in sizes.items()}
        specimen = cls(entity, definition, attributes, templates, sizes, keys)
        if specimen.collection_bytes > MAX_ITEM_BYTES:
            shared = ", with its entries in local indexes" if definition.local_indexes else ""
            raise ValidationError(
                f"An item takes {specimen.collection_bytes:,} bytes{shared}. The limit is {MAX_ITEM_BYTES:,}."
            )
        return specimen

    @property
    def name(self) -> str:
        return self.entity.name

    @property
    def collection_bytes(self) -> int:
        return sum(self.size_in(index) for index in (None, *self.definition.local_indexes))

    def is_in(self, index: Index | None) -> bool:
        return index is None or all(key.name in self.keys for key in index.keys.attributes)

    def template_of(self, key: str) -> str:
        return self.templates.get(key, f"{{{key}}}")

    def fields_of(self, key: str) -> list[str]:
        """The attributes that the key is made from."""
        return key_templates.names_in(self.templates[key]) if key in self.templates else [key]

    def size_in(self, index: Index | None, without: Collection[str] = ()) -> int:
        """The bytes of the item, or of its entry. 0 if the index does not hold it."""
        held = None
        if index is not None:
            is_keyless = any(key.name in without for key in index.keys.attributes)
            if is_keyless or index_key(self.definition.keys, index, self.keys) is None:
                return 0
            held = projected_names(self.definition.keys, index)
        names = self.sizes.keys() if held is None else self.sizes.keys() & held
        return sum(self.sizes[name] for name in names if name not in without)

    def affected_by(self, names: Collection[str]) -> set[str]:
        """These attributes, and the keys that are made from them."""
        made = (key for key, text in self.templates.items() if set(key_templates.names_in(text)) & set(names))
        return {*names, *made} & self.sizes.keys()

    def partition_template(self, index: Index | None) -> str:
        """Entities for which this is the same share their partition keys."""
        keys = index.keys.partition if index else (self.definition.keys.partition,)
        return ", ".join(self.template_of(key.name) for key in keys)

    def partition_count(self, index: Index | None) -> int:
        return self.value_count(index.keys.partition if index else (self.definition.keys.partition,))

    def value_count(self, keys: Iterable[KeyAttribute]) -> int:
        """How many different values its items have in these keys together."""
        count = max(self.entity.count, 1)
        names = {name for key in keys for name in self.fields_of(key.name)}
        return min(count, prod(_distinct(self.attributes[name]) or count for name in names))

    def per_partition(self, index: Index | None) -> int:
        return ceil(self.entity.count / self.partition_count(index))

    def item(self, number: int, *, max_value_bytes: int = MAX_ITEM_BYTES, repeats: bool = False) -> Item:
        """With `repeats`, an attribute takes no more values than it declares, so keys may repeat too."""
        item = {}
        for name, each in self.attributes.items():
            is_limited = repeats and each.distinct is not None
            choice = crc32(f"{name}{number}".encode()) % (each.distinct or 1) if is_limited else number
            item[name] = made_up(each.type, min(each.size, max_value_bytes), choice)
        return self.stored(item)

    def stored(self, item: Item) -> Item:
        """With its keys, and without what only they hold."""
        unstored = self.attributes.keys() - self.sizes.keys()
        return without(with_keys(item, self.templates, self.definition), unstored)

    def opened(self, item: Item) -> Item:
        """With what only its keys hold, as far as that can be read back."""
        fields = {}
        # The table's own keys come last, as an index's may be out of date.
        for key in reversed(
            [key for key in key_types(self.definition) if key in self.templates and key in item]
        ):
            for name, text in key_templates.read_back(self.templates[key], item[key].get("S", "")).items():
                if name not in self.sizes:
                    with suppress(ValidationError):
                        fields[name] = key_templates.value_of(self.attributes[name].type, text)
        return item | fields


def key_types(definition: TableDefinition) -> dict[str, str]:
    keys = (
        *definition.keys.attributes,
        *(key for each in definition.indexes for key in each.keys.attributes),
    )
    return {key.name: key.type for key in keys}


def templates_of(entity: Entity, definition: TableDefinition) -> dict[str, str]:
    """A template lies idle while its attribute is no key, as after its index is removed."""
    keys = key_types(definition)
    return {name: template for name, template in entity.keys.items() if template and name in keys}


def unstored_names(entity: Entity, definition: TableDefinition) -> set[str]:
    """An attribute that is itself a key must be stored."""
    return {each.name for each in entity.attributes if each.only_in_keys} - key_types(definition).keys()


def without(item: Item, names: Collection[str]) -> Item:
    return {name: value for name, value in item.items() if name not in names} if names else item


def with_keys(item: Item, templates: dict[str, str], definition: TableDefinition) -> Item:
    types, keys = key_types(definition), {}
    for name, template in templates.items():
        try:
            if value := key_templates.key_from(template, types[name], item):
                keys[name] = value
        except ValidationError as error:
            raise ValidationError(
                f"The template of {name} gives no key of type {types[name]}: {error.message}"
            ) from None
    return keys | item | keys


def entity_problems(entity: Entity, definition: TableDefinition) -> Iterator[Problem]:
    """What `Specimen.of` passes over."""
    declared = [attribute.name for attribute in entity.attributes]
    templates = templates_of(entity, definition)
    yield from repeated_names("attributes", "an attribute", declared)
    if not entity.name:
        yield Problem(("name",), "The entity has no name yet.", "warning")
    for position, each in enumerate(entity.attributes):
        if not each.name:
            yield Problem(("attributes", position, "name"), "The attribute has no name yet.", "warning")
        elif each.type == "N" and (most := possible_size("N", each.size)) < each.size:
            message = f"A number takes at most {most} bytes, so {each.name} is counted as that."
            yield Problem(("attributes", position, "size"), message, "warning")
    for key in definition.keys.attributes:
        if key.name not in templates and key.name not in declared:
            message = f"The key {key.name} has no template and is no attribute. A size is assumed."
            yield Problem(("keys", key.name), message, "warning")
    for key_name, template in templates.items():
        if not key_templates.is_well_formed(template):
            message = f"The braces in {template} do not enclose a name, so they count as text."
            yield Problem(("keys", key_name), message, "warning")
        for name in key_templates.names_in(template):
            if name not in declared:
                message = f"{template} names {name}, which is no attribute. A size is assumed."
                yield Problem(("keys", key_name), message, "warning")


def _distinct(attribute: Attribute) -> int | None:
    return attribute.distinct or (2 if attribute.type == "BOOL" else None)
