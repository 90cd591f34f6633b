"""NoSQL Workbench models. Versions differ only by optional members, so the version is not asked for."""

from dataclasses import replace
from typing import Any, get_args

from console.common.files.errors import FileError
from console.designer.formats.building import build_table
from console.designer.formats.conforming import split
from console.designer.formats.kept import SIDES, TABLE, Kept, Scaling, Side, kept_of, with_gaps
from console.designer.formats.members import as_list, as_map, member, objects, present, text_in
from console.designer.formats.notes import Notes
from console.designer.formats.scaling import read_scaling
from console.designer.formats.workbench_items import read_samples
from console.designer.model.design import (
    MAX_ENTITIES,
    MAX_TABLES,
    Attribute,
    Design,
    Entity,
    TableDesign,
    ValueType,
)
from console.designer.model.inference import with_entities
from console.designer.model.tables import INDEX_LISTS
from storeengine.items.types import Document

KEY_ROLES = {"PartitionKey": "HASH", "SortKey": "RANGE"}
CAPACITY = "ProvisionedCapacitySettings"

_READ = (
    *("TableName", "KeyAttributes", "NonKeyAttributes", "TableFacets", "TableData", "BillingMode"),
    *(CAPACITY, *INDEX_LISTS.values()),
)
_EVERYDAY = ("DataAccess", "SampleDataFormats")


def read_model(model: Document, notes: Notes) -> Design:
    tables = objects(model, "DataModel", "The model")
    if len(tables) > MAX_TABLES:
        raise FileError(f"The model has {len(tables)} tables, and a design holds up to {MAX_TABLES}.")
    metadata = as_map(member(model, "ModelMetadata"))
    return Design(
        name=text_in(member(model, "ModelName")),
        description=text_in(member(metadata, "Description")),
        tables=tuple(_table(each, notes.about(text_in(member(each, "TableName")))) for each in tables),
        kept=present(workbench=with_gaps(split(metadata, ("Author", "DateCreated"))[0])),
    )


def _table(given: Document, notes: Notes) -> TableDesign:
    known, others = split(given, _READ)
    for name in split(others, _EVERYDAY)[1]:
        notes.kept(name)
    facets = objects(known, "TableFacets", notes.subject)
    if len(facets) > MAX_ENTITIES:
        raise FileError(f"{notes.subject}: a table of a design holds up to {MAX_ENTITIES} facets.")
    named = [(text_in(member(each, "FacetName")) or f"Facet {n}", each) for n, each in enumerate(facets, 1)]
    aliases = {
        name: {role: text_in(alias) for role, alias in as_map(member(facet, "KeyAttributeAlias")).items()}
        for name, facet in named
    }
    kept = Kept(workbench=with_gaps(others), aliases=aliases)
    table = build_table(_request(known, kept, notes), kept, notes)
    groups = [(name, objects(each, "TableData", notes.subject)) for name, each in [("", known), *named]]
    table = with_entities(replace(table, samples=read_samples(table, groups, notes)))
    return _with_declared(table, known, named, notes)


def _request(table: Document, kept: Kept, notes: Notes) -> Document:
    definitions: list[Document] = []

    def keyed(owner: Document, name: str) -> Document:
        keys = [
            (present(**split(key, ("AttributeName", "AttributeType"))[0]), role)
            for part, role in KEY_ROLES.items()
            for key in _listed(member(owner, "KeyAttributes", part))
            if member(key, "AttributeName")
        ]
        definitions.extend(key for key, _ in keys)
        settings = member(owner, CAPACITY)
        unknown = split(
            as_map(settings), ("ProvisionedThroughput", *(f"AutoScaling{each}" for each in SIDES))
        )[1]
        if owner is not table:
            unknown |= split(owner, ("IndexName", "Projection", "KeyAttributes", CAPACITY))[1]
        for each in present(**unknown):
            notes.unknown(each + (name and f" of the index {name}"))
        if scaling := _scaling(settings, name, notes):
            kept.scaling[name] = scaling
        return present(
            KeySchema=[{"AttributeName": key["AttributeName"], "KeyType": role} for key, role in keys],
            ProvisionedThroughput=member(settings, "ProvisionedThroughput"),
        )

    request = keyed(table, TABLE) | {"TableName": table.get("TableName") or ""}
    # Models from before version 3.0 have no capacity, and a later one need not give an index its own.
    units = request.get("ProvisionedThroughput")
    request["BillingMode"] = table.get("BillingMode") or ("PROVISIONED" if units else "PAY_PER_REQUEST")
    for kind, list_name in INDEX_LISTS.items():
        request[list_name] = [
            present(ProvisionedThroughput=units if kind == "global" else None)
            | split(index, ("IndexName", "Projection"))[0]
            | keyed(index, text_in(member(index, "IndexName")))
            for index in objects(table, list_name, notes.subject)
        ]
    return request | {"AttributeDefinitions": definitions}


def _listed(keys: Any) -> list[Document]:
    return [as_map(each) for each in as_list(keys) or [keys]]


def _scaling(settings: Any, owner: str, notes: Notes) -> dict[Side, Scaling]:
    found = {}
    for side in SIDES:
        given = member(settings, f"AutoScaling{side}")
        if each := read_scaling(
            member(given, "ScalableTargetRequest"),
            member(given, "ScalingPolicyConfiguration"),
            owner,
            side,
            notes,
        ):
            found[side] = each
    return found


def _with_declared(
    table: TableDesign, given: Document, facets: list[tuple[str, Document]], notes: Notes
) -> TableDesign:
    """A facet without items is still an entity, and so are the attributes of a table that has neither."""
    types: dict[str, Any] = {
        text_in(member(each, "AttributeName")): text_in(member(each, "AttributeType")).upper()
        for each in objects(given, "NonKeyAttributes", notes.subject)
    }
    declared = {name: as_list(member(facet, "NonKeyAttributes")) for name, facet in facets}
    if not declared and not table.samples and types:
        declared = {table.name: list(types)}
    keys = [Attribute(key.name, key.type) for key in (table.partition_key, table.sort_key) if key]

    def entity(name: str) -> Entity:
        names = dict.fromkeys(map(text_in, declared[name])).keys() - {key.name for key in keys}
        attributes = (
            Attribute(each, kind if kind in get_args(ValueType) else "S")
            for each, kind in types.items()
            if each in names
        )
        return Entity(name, attributes=(*keys, *attributes))

    found = {each.name: each for each in table.entities if table.samples or not declared}
    entities = (*found.values(), *(entity(each) for each in declared if each not in found))
    used = {attribute.name for each in entities for attribute in each.attributes}
    kept = kept_of(table)
    kept.unused_attributes = {name: kind for name, kind in types.items() if name not in used}
    return replace(table, entities=entities, kept=kept.to_document())
