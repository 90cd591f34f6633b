"""The tables of a CloudFormation or SAM template, or of a serverless.yml."""

import re
from typing import Any

from console.common.files.errors import FileError
from console.designer.formats.building import build_table
from console.designer.formats.companions import Companions
from console.designer.formats.global_tables import from_global_table
from console.designer.formats.intrinsics import Template, is_true
from console.designer.formats.kept import Kept
from console.designer.formats.members import as_list, as_map, member, present
from console.designer.formats.notes import Notes
from console.designer.formats.resources import Resource, resources_in
from console.designer.formats.stand_ins import Effort, StandIn, text_of
from console.designer.formats.triggers import offer_those_of_template
from console.designer.formats.variables import Variables
from console.designer.model.design import MAX_TABLES, TableDesign
from storeengine.items.types import Document

TABLE, GLOBAL_TABLE, SIMPLE_TABLE = TYPES = (
    "AWS::DynamoDB::Table",
    "AWS::DynamoDB::GlobalTable",
    "AWS::Serverless::SimpleTable",
)

_POLICIES = ("DeletionPolicy", "UpdateReplacePolicy")
_POLICY_VALUES = ("Delete", "Retain", "RetainExceptOnCreate")
_NESTED_TYPES = ("AWS::CloudFormation::Stack", "AWS::Serverless::Application")
_SECTIONS = ("Resources", "Parameters", "Mappings", "Conditions", "Globals")
_TABLE_PLUGIN = re.compile("dynamo|ddb", re.IGNORECASE)
_LOCAL_PLUGIN = re.compile("local|offline", re.IGNORECASE)


def is_template(document: Any) -> bool:
    markers = ("Resources", "AWSTemplateFormatVersion", "service")
    return any(member(document, each) for each in markers) or bool(_loose_resources(document))


def read_template(document: Document, notes: Notes) -> list[TableDesign]:
    effort = Effort()
    sections = _sections(document, effort, notes)
    resources = list(resources_in(as_map(sections["Resources"]), Template(sections, effort), notes))
    tables = [each for each in resources if each.type in TYPES]
    for each in resources:
        if each.type in _NESTED_TYPES:
            notes.about(each.name).add("The tables of a nested stack are not read. Import its template too.")
    tables = _chosen(tables, notes)
    if len(tables) > MAX_TABLES:
        raise FileError(f"The template has {len(tables)} tables, and a design holds up to {MAX_TABLES}.")
    companions = Companions([each for each in resources if each.type not in (*TYPES, *_NESTED_TYPES)])
    designs = [_table(each, sections, companions, notes.about(each.name)) for each in tables]
    companions.warn_of_the_rest(notes)
    _warn_of_plugins(document, notes)
    names = {each.name: design.name for each, design in zip(tables, designs, strict=True)}
    offer_those_of_template(resources, names, sections, notes)
    return designs


def _warn_of_plugins(document: Document, notes: Notes) -> None:
    """Those of a serverless.yml can add replicas, recovery or auto scaling."""
    plugins = member(document, "plugins")
    for name in map(text_of, as_list(plugins) or as_list(member(plugins, "modules"))):
        if _TABLE_PLUGIN.search(name) and not _LOCAL_PLUGIN.search(name):
            notes.add(f"What the plugin {name} does to the tables is not read.")


def _sections(document: Document, effort: Effort, notes: Notes) -> Document:
    """A serverless.yml has them under `resources`, perhaps in parts. Such a part may also come on its own."""
    parts = [document]
    if member(document, "service") or member(document, "resources", "Resources"):
        found = Variables(document, effort).expand(member(document, "resources"))
        parts = found if isinstance(found, list) else [found]
    elif "AWSTemplateFormatVersion" not in document:
        used = {name: each for name, each in document.items() if name not in ("Outputs", "Metadata")}
        parts = [Variables(document, effort).expand(used)]
    sections: Document = {name: {} for name in _SECTIONS}
    for part in parts:
        for name in _SECTIONS:
            sections[name] |= as_map(member(part, name))
        sections["Resources"] |= _loose_resources(part)
        for each in (part, member(part, "Resources"), *as_map(member(part, "Resources")).values()):
            if isinstance(each, StandIn):
                notes.add(f"Some resources come from {each.cause}. Import that file too if it has tables.")
    return sections


def _loose_resources(document: Any) -> Document:
    """Resources as people cut them out of a template."""
    if member(document, "Type") in TYPES:
        return {"Table": document}
    return {name: each for name, each in as_map(document).items() if member(each, "Type") in TYPES}


def _chosen(tables: list[Resource], notes: Notes) -> list[Resource]:
    """Those whose conditions hold; or all, rather than none."""
    conditions = {each.name: member(each.body, "Condition") for each in tables}
    off = {
        each.name
        for each in tables
        if conditions[each.name] and not is_true(each.template.condition(conditions[each.name]))
    }
    chosen = [each for each in tables if each.name not in off]
    outcome = "so it is left out" if chosen else "but it is imported all the same"
    for name in sorted(off):
        notes.about(name).add(f"Its condition {conditions[name]} is false with the defaults, {outcome}.")
    return chosen or tables


def _table(resource: Resource, sections: Document, companions: Companions, notes: Notes) -> TableDesign:
    properties = resource.get("Properties")
    if isinstance(properties, StandIn):
        raise FileError(f"{resource.name}: its Properties come from {properties.cause}, not from this file.")
    properties = as_map(properties)
    policies = {name: resource.get(name) for name in _POLICIES}
    kept = Kept(resource.name)
    for attribute, policy in policies.items():
        if policy in _POLICY_VALUES:
            kept.attributes[attribute] = str(policy)
        if isinstance(policy, StandIn):
            notes.stood_in(attribute, policy, kept.attributes.get(attribute))
        elif policy is not None and attribute not in kept.attributes:
            notes.left_out(attribute, f"it is none of {', '.join(_POLICY_VALUES)}")
    name = member(properties, "TableName")
    if not name:
        notes.add(f"There is no TableName, so {resource.name!r} stands in.")
        properties["TableName"] = resource.name
    if resource.type == GLOBAL_TABLE:
        properties = from_global_table(properties, kept, notes)
    elif resource.type == SIMPLE_TABLE:
        shared = resource.template.value(member(sections, "Globals", "SimpleTable"))
        properties = _from_simple_table(as_map(shared) | properties)
    companions.read(resource.name, text_of(name), kept, notes)
    return build_table(_from_first_format(properties), kept, notes)


def _from_simple_table(properties: Document) -> Document:
    key = properties.pop("PrimaryKey", None)
    name = member(key, "Name") or "id"
    return properties | present(
        KeySchema=[{"AttributeName": name, "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": member(key, "Type") or "S"}],
        BillingMode=None if properties.get("ProvisionedThroughput") else "PAY_PER_REQUEST",
    )


def _from_first_format(properties: Document) -> Document:
    """CloudFormation still takes the KeySchema of DynamoDB's first API, which had the types in it."""
    elements = {role: member(properties, "KeySchema", f"{role}KeyElement") for role in ("Hash", "Range")}
    keys = {role: as_map(each) for role, each in elements.items() if each}
    if not keys:
        return properties
    return properties | {
        "KeySchema": [
            {"AttributeName": key.get("AttributeName"), "KeyType": role} for role, key in keys.items()
        ],
        "AttributeDefinitions": [*keys.values(), *as_list(properties.get("AttributeDefinitions"))],
    }
