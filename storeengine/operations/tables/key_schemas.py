"""AttributeDefinitions and KeySchema, of a table or an index."""

from collections.abc import Iterable
from typing import TypeAlias

from storeengine.errors import ValidationError
from storeengine.items.schema import Index, IndexKeys, KeyAttribute, KeySchema
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import Choice, ListOf, Structure, Text

MAX_KEY_NAME_BYTES = 255
MAX_ATTRIBUTES_PER_KEY = 4

# More than the keys of a table and all its indexes can use. It only bounds the work of refusing.
_MAX_ATTRIBUTE_DEFINITIONS = 1000

_KEY_NAME = Text(1, MAX_KEY_NAME_BYTES, required=True)
_ELEMENT = Structure(
    {"AttributeName": _KEY_NAME, "KeyType": Choice(("HASH", "RANGE"), required=True)}, "KeySchemaElement"
)

ATTRIBUTE_DEFINITIONS = ListOf(
    Structure({"AttributeName": _KEY_NAME, "AttributeType": Choice(("B", "N", "S"), required=True)}),
    max_length=_MAX_ATTRIBUTE_DEFINITIONS,
)
KEY_SCHEMA = ListOf(_ELEMENT, 1, 2, required=True)
GLOBAL_KEY_SCHEMA = ListOf(_ELEMENT, 1, 2 * MAX_ATTRIBUTES_PER_KEY, required=True)

KeyAttributes: TypeAlias = dict[str, KeyAttribute]


def parse_attributes(definitions: list[Document]) -> KeyAttributes:
    attributes: KeyAttributes = {}
    for definition in definitions:
        name = definition["AttributeName"]
        if name in attributes:
            raise ValidationError(f"Attribute Name is duplicated: {name}")
        if len(name.encode()) > MAX_KEY_NAME_BYTES:
            raise invalid(f"The name of a key attribute is longer than {MAX_KEY_NAME_BYTES} bytes: {name}")
        attributes[name] = KeyAttribute(name, definition["AttributeType"])
    return attributes


def attributes_in_use(keys: KeySchema, indexes: Iterable[Index]) -> KeyAttributes:
    """A table keeps no definitions but these, so one goes when the last index that uses it does."""
    of_indexes = (attribute for index in indexes for attribute in index.keys.attributes)
    return {attribute.name: attribute for attribute in (*keys.attributes, *of_indexes)}


def parse_table_keys(elements: list[Document], attributes: KeyAttributes) -> KeySchema:
    if len(elements) > len(attributes):
        raise ValidationError("Invalid KeySchema: Some index key attribute have no definition")
    return KeySchema(*parse_keys(elements, attributes).attributes)


def parse_keys(elements: list[Document], attributes: KeyAttributes, *, is_global: bool = False) -> IndexKeys:
    names = [element["AttributeName"] for element in elements]
    if any(name not in attributes for name in names):
        raise invalid(
            "Some index key attributes are not defined in AttributeDefinitions. "
            f"Keys: [{', '.join(names)}], AttributeDefinitions: [{', '.join(attributes)}]"
        )
    if len(set(names)) != len(names):
        if len(names) > 2:
            raise ValidationError("The KeySchema contains multiple key attributes with the same name")
        raise ValidationError(
            "Both the Hash Key and the Range Key element in the KeySchema have the same name"
        )
    key_types = [element["KeyType"] for element in elements]
    _check_key_types(key_types, is_global)
    keys = tuple(attributes[name] for name in names)
    partition_count = key_types.count("HASH")
    return IndexKeys(keys[:partition_count], keys[partition_count:])


def _check_key_types(key_types: list[str], is_global: bool) -> None:
    if key_types[0] != "HASH":
        raise ValidationError("Invalid KeySchema: The first KeySchemaElement is not a HASH key type")
    if not is_global and "HASH" in key_types[1:]:
        raise ValidationError("Invalid KeySchema: The second KeySchemaElement is not a RANGE key type")
    if "HASH" in key_types[key_types.count("HASH") :]:
        raise invalid("All HASH key attributes must precede RANGE key attributes in the KeySchema")
    for key_type in ("HASH", "RANGE"):
        if key_types.count(key_type) > MAX_ATTRIBUTES_PER_KEY:
            raise invalid(f"The KeySchema exceeds the maximum allowed number of {key_type} key attributes")


def describe_keys(keys: KeySchema | IndexKeys) -> list[Document]:
    partition_count = len(keys.partition) if isinstance(keys, IndexKeys) else 1
    return [
        {"AttributeName": attribute.name, "KeyType": "HASH" if place < partition_count else "RANGE"}
        for place, attribute in enumerate(keys.attributes)
    ]
