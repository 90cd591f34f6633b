"""Mends the slips in a CreateTable request that leave no doubt about the table. Each gets a warning."""

import re

from console.designer.formats.conforming import DEFAULT_UNITS
from console.designer.formats.members import as_list, as_map, objects
from console.designer.formats.notes import Notes
from console.designer.model.tables import INDEX_LISTS
from storeengine.capacity.limits import TABLE_QUOTA_UNITS
from storeengine.items.types import Document

_UNITS = ("ReadCapacityUnits", "WriteCapacityUnits")


def repair(request: Document, notes: Notes) -> None:
    request["TableName"] = legal_name(request.get("TableName"), "table", notes)
    local, global_ = (objects(request, INDEX_LISTS[kind], notes.subject) for kind in ("local", "global"))
    for name in INDEX_LISTS.values():
        if request.get(name) == []:
            del request[name]
    for index in (*local, *global_):
        index["IndexName"] = legal_name(index.get("IndexName"), "index", notes)
        _repair_projection(index, notes)
    _repair_keys(request, [request, *local, *global_], notes)
    _repair_capacity(request, global_, notes)


def legal_name(name: object, kind: str, notes: Notes) -> object:
    if not isinstance(name, str):
        return name
    legal = re.sub(r"[^A-Za-z0-9_.-]+", "-", name.strip())[:255]
    legal = legal if len(legal) >= 3 else f"{legal}-{kind}".lstrip("-")
    if legal != name:
        notes.add(f"DynamoDB does not allow the {kind} name {name!r}, so {legal!r} stands in.")
    return legal


def _repair_projection(index: Document, notes: Notes) -> None:
    projection = index["Projection"] = as_map(index.get("Projection"))
    names = as_list(projection.pop("NonKeyAttributes", None))
    included = list(dict.fromkeys(each for each in names if isinstance(each, str)))
    kind = projection.get("ProjectionType")
    if kind is None or (kind == "INCLUDE" and not included):
        guess = "KEYS_ONLY" if kind else "INCLUDE" if included else "ALL"
        notes.add(f"The index {index['IndexName']} does not say what it projects, so {guess} stands in.")
        kind = projection["ProjectionType"] = guess
    if kind == "INCLUDE":
        projection["NonKeyAttributes"] = included
    elif included:
        notes.add(f"The index {index['IndexName']} projects {kind}, so its NonKeyAttributes are left out.")


def _repair_keys(request: Document, owners: list[Document], notes: Notes) -> None:
    types: Document = {}
    for each in objects(request, "AttributeDefinitions", notes.subject):
        name, kind = str(each.get("AttributeName")), each.get("AttributeType")
        if types.setdefault(name, kind) != kind:
            notes.add(f"The key {name} is both of type {types[name]} and {kind}. The first is used.")
    used: Document = {}
    for owner in owners:
        keys = objects(owner, "KeySchema", notes.subject)
        keys.sort(key=lambda key: key.get("KeyType") != "HASH")
        for name in (key["AttributeName"] for key in keys if isinstance(key.get("AttributeName"), str)):
            if types.get(name) is None:
                notes.add(f"The key {name} has no type in AttributeDefinitions, so S stands in.")
            used[name] = types.get(name) or "S"
    if unused := [name for name in types if name not in used]:
        notes.add(f"AttributeDefinitions that no key uses are left out: {', '.join(unused)}.")
    request["AttributeDefinitions"] = [{"AttributeName": name, "AttributeType": used[name]} for name in used]


def _repair_capacity(request: Document, indexes: list[Document], notes: Notes) -> None:
    if "BillingMode" not in request and not _has_units(request):
        notes.add("There is neither a BillingMode nor a ProvisionedThroughput, so on demand stands in.")
        request["BillingMode"] = "PAY_PER_REQUEST"
    for owner in (request, *indexes):
        label = "the table" if owner is request else f"the index {owner['IndexName']}"
        if request.get("BillingMode") == "PAY_PER_REQUEST":
            if _has_units(owner):
                notes.add(f"The ProvisionedThroughput of {label} is left out, as billing is on demand.")
            owner.pop("ProvisionedThroughput", None)
            continue
        if owner.pop("OnDemandThroughput", None):
            notes.add(f"The OnDemandThroughput of {label} is left out, as capacity is provisioned.")
        units = owner["ProvisionedThroughput"] = as_map(owner.get("ProvisionedThroughput"))
        for name in _UNITS:
            if not units.get(name):
                units[name] = request["ProvisionedThroughput"].get(name) or DEFAULT_UNITS
                notes.add(
                    f"There are no {name} for {label}, so {units[name]} stands in.", guesses_capacity=True
                )
            elif isinstance(units[name], int) and units[name] > TABLE_QUOTA_UNITS:
                notes.add(f"The {units[name]} {name} of {label} are cut to the quota of {TABLE_QUOTA_UNITS}.")
                units[name] = TABLE_QUOTA_UNITS


def _has_units(owner: Document) -> bool:
    return any(as_map(owner.get("ProvisionedThroughput")).values())
