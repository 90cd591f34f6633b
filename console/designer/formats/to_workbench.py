"""A design as a NoSQL Workbench model of version 3.0. Entities become facets."""

import json
from datetime import UTC, datetime

from console.designer.formats.kept import TABLE, Kept
from console.designer.formats.members import as_map, present
from console.designer.formats.parts import HEADING, DesignParts, Part, TableParts, chosen
from console.designer.formats.scaling import BOUNDS, POLICY
from console.designer.formats.workbench import CAPACITY, KEY_ROLES
from console.designer.model.design import Entity, IndexDesign, TableDesign
from console.designer.model.tables import key_attributes, keys_of
from storeengine.items.types import Document, Item
from storeengine.items.values import type_of

_ACCESS: Document = {"DataAccess": {"MySql": {}}}
_ROLE = "AWSServiceRoleForApplicationAutoScaling_DynamoDBTable"


def to_workbench(parts: DesignParts) -> str:
    """What the format cannot hold is said in the description, where Workbench shows it."""
    design, now = parts.design, datetime.now(UTC).strftime("%b %d, %Y, %I:%M %p")
    tables = [_table(each) for each in parts.tables]
    given, description = as_map(parts.own.take("workbench")), parts.own.take("description")
    omissions = parts.omissions()
    metadata = {
        "Author": "",
        "DateCreated": now,
        **given,
        "DateLastModified": now,
        "Description": "\n".join(filter(None, [description, f"{HEADING}:" if omissions else "", *omissions])),
        "AWSService": "Amazon DynamoDB",
        "Version": "3.0",
    }
    model = {
        "ModelName": design.name or design.tables[0].name,
        "ModelMetadata": metadata,
        "DataModel": tables,
    }
    return json.dumps(model, indent=2, ensure_ascii=False) + "\n"


def _fits(table: TableDesign, index: IndexDesign) -> bool:
    return all(len(part) <= 1 for part in keys_of(table, index))


def _table(parts: TableParts) -> Document:
    table, kept = parts.table, parts.kept
    for name in ("TableName", "KeySchema", "AttributeDefinitions"):
        parts.properties.take(name)
    for name in ("workbench", "aliases", "unused_attributes"):
        parts.others.take(name)
    items: dict[str, list[Item]] = {entity.name: [] for entity in _entities(parts) if entity.name}
    loose: list[Item] = []
    for row, item in parts.take_samples():
        items.get(row.entity, loose).append(item)
    types = _types(table, kept, [item for group in (loose, *items.values()) for item in group])
    facets = [_facet(table, each, items[each.name], kept, types) for each in table.entities if each.name]
    indexes = [written for index in table.indexes if (written := _index(parts, index))]
    model = {
        "TableName": table.name,
        "KeyAttributes": _keys(table, None),
        "NonKeyAttributes": [{"AttributeName": name, "AttributeType": kind} for name, kind in types.items()],
        **present(TableFacets=facets, GlobalSecondaryIndexes=indexes),
        "TableData": loose,
        "BillingMode": parts.properties.take("BillingMode"),
        **_capacity(parts, parts.properties.take("ProvisionedThroughput"), TABLE),
    }
    return model | {name: each for name, each in (_ACCESS | kept.workbench).items() if name not in model}


def _entities(parts: TableParts) -> tuple[Entity, ...]:
    """A facet has a name, and attributes with names and types."""
    entities: tuple[Entity, ...] = parts.others.take("entities") or ()
    attributes = [each for entity in entities for each in entity.attributes]
    lacking = [f"the entities' {name}" for name in chosen(entities, ("name", "attributes"))]
    lacking += [f"the attributes' {name}" for name in chosen(attributes, ("name", "type"))]
    lacking += ["an entity without a name" for each in entities if not each.name]
    parts.others.inner("", dict.fromkeys(lacking, True))
    return entities


def _types(table: TableDesign, kept: Kept, items: list[Item]) -> dict[str, str]:
    """Of every attribute but the table's keys."""
    types = {name: type_of(value) for item in items for name, value in item.items()}
    types |= kept.unused_attributes
    types |= {each.name: each.type for entity in table.entities for each in entity.attributes if each.name}
    types |= {key.name: key.type for key in key_attributes(table)}
    own = {key.name for part in keys_of(table) for key in part}
    return {name: kind for name, kind in types.items() if name not in own}


def _keys(table: TableDesign, index: IndexDesign | None) -> Document:
    return {
        role: {"AttributeName": key.name, "AttributeType": key.type}
        for role, part in zip(KEY_ROLES, keys_of(table, index), strict=True)
        for key in part
    }


def _facet(
    table: TableDesign, entity: Entity, items: list[Item], kept: Kept, types: dict[str, str]
) -> Document:
    aliases = {
        f"{role}Alias": kept.aliases.get(entity.name, {}).get(f"{role}Alias")
        or entity.keys.get(key.name)
        or key.name
        for role, part in zip(KEY_ROLES, keys_of(table), strict=True)
        for key in part
    }
    names = {
        *entity.keys,
        *(each.name for each in entity.attributes),
        *(name for item in items for name in item),
    }
    return {
        "FacetName": entity.name,
        "KeyAttributeAlias": aliases,
        "TableData": items,
        "NonKeyAttributes": [name for name in types if name in names],
        **_ACCESS,
    }


def _index(parts: TableParts, index: IndexDesign) -> Document | None:
    table, own = parts.table, parts.indexes[index.name]
    if not _fits(table, index):
        own.remark(f"{index.name} has keys of several attributes, and is left out.")
        return None
    if index.kind == "local":
        own.remark(f"{index.name} is a local index, shown here as a global one.")
    own.take("KeySchema")
    units = own.take("ProvisionedThroughput")
    # An index without capacity of its own takes the table's.
    has_own = units != parts.properties.peek("ProvisionedThroughput") or index.name in parts.kept.scaling
    return {
        "IndexName": own.take("IndexName"),
        "KeyAttributes": _keys(table, index),
        "Projection": own.take("Projection"),
        **_capacity(parts, units if has_own else None, index.name),
    }


def _capacity(parts: TableParts, units: Document | None, owner: str) -> Document:
    if units is None:
        return {}
    automatic = {
        f"AutoScaling{side}": _scaling(scaling)
        for (name, side), scaling in parts.scaling.items()
        if name == owner and scaling.peek(POLICY, "TargetValue")
    }
    return {CAPACITY: {"ProvisionedThroughput": units, **automatic}}


def _scaling(scaling: Part) -> Document:
    percent = scaling.take(POLICY, "TargetValue")
    if percent != round(percent):
        scaling.remark(f"The target of {scaling.label} is rounded from {percent:g} to {round(percent)}.")
    return {
        "ScalableTargetRequest": {name: scaling.take(name) for name in BOUNDS} | {"ServiceRole": _ROLE},
        "ScalingPolicyConfiguration": {"TargetValue": round(percent)},
    }
