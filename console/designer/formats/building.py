"""Every format's table becomes a CreateTable request, and takes this one way into a design."""

from dataclasses import replace
from typing import Any

from console.common.files.errors import FileError
from console.designer.formats.conforming import conform, flag, split
from console.designer.formats.kept import Kept, gap_text, with_gaps
from console.designer.formats.members import as_list, as_map, member, present
from console.designer.formats.notes import Notes
from console.designer.formats.repairs import repair
from console.designer.formats.stand_ins import StandIn
from console.designer.model.design import TableDesign
from console.designer.model.tables import INDEX_SETTINGS, definition_of, table_from_request
from storeengine.capacity.assumptions import MAX_REGIONS
from storeengine.errors import RequestError
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import Boolean, Structure, Text
from storeengine.operations.tables.definitions import CREATE_TABLE, parse_definition
from storeengine.operations.tables.tags import MAX_TAGS

_TIME_TO_LIVE = Structure({"AttributeName": Text(1, 255), "Enabled": Boolean()})
_REQUEST = Structure({"TableName": Text(), **CREATE_TABLE.members, "TimeToLiveSpecification": _TIME_TO_LIVE})
_KEPT_PROPERTIES = (
    "ContributorInsightsSpecification",
    "ImportSourceSpecification",
    "KinesisStreamSpecification",
    "PointInTimeRecoverySpecification",
    "ResourcePolicy",
    "VectorIndexes",
)
_SWITCHES = ("Enabled", "PointInTimeRecoveryEnabled")


def build_table(given: Document, kept: Kept, notes: Notes) -> TableDesign:
    """`given` may be worded for CreateTable or for AWS::DynamoDB::Table."""
    lacking, rest = split(given, _KEPT_PROPERTIES)
    known, others = split(rest, _REQUEST.members)
    kept.properties |= _keep(lacking, "", notes)
    _reword(known, kept, notes)
    request = conform(_REQUEST, known | others, "", notes)
    if not request.get("KeySchema"):
        raise FileError(f"{notes.subject}: the table has no KeySchema, so its keys are not known.")
    repair(request, notes)
    expiry = request.pop("TimeToLiveSpecification", {})
    try:
        _TIME_TO_LIVE.validate(expiry)
        _drop_refused_settings(request, notes)
        table = table_from_request(request)
        definition_of(table)
    except RequestError as error:
        raise FileError(f"{notes.subject}: DynamoDB would refuse this table. {error.message}") from None
    if kept.scaling:
        notes.kept("its auto scaling")
    if len(kept.replicas) > MAX_REGIONS:
        raise FileError(f"{notes.subject}: a table of a design has up to {MAX_REGIONS} replicas.")
    if kept.replicas[1:]:
        regions = ", ".join(gap_text(each["Region"]) or each["Region"] for each in kept.replicas)
        notes.add(f"Of its Replicas ({regions}), Ringside deploys those in Regions that the cluster has.")
    kept.left_out = notes.lacking
    ttl_attribute = expiry.get("AttributeName") if expiry.get("Enabled", True) else None
    return replace(table, ttl_attribute=ttl_attribute, kept=kept.to_document())


def _keep(properties: Document, owner: str, notes: Notes) -> Document:
    kept = {}
    for name, value in present(**properties).items():
        if isinstance(value, StandIn):
            notes.stood_in(name + owner, value, None)
            continue
        switches = [each for switch in _SWITCHES if (each := member(value, switch)) is not None]
        is_on = all(flag(each) is not False for each in switches)
        for each in switches:
            if isinstance(each, StandIn):
                notes.stood_in(name + owner, each, "on" if is_on else None)
        if is_on:
            notes.kept(name + owner)
            if isinstance(value, dict):
                value = value | dict.fromkeys(value.keys() & _SWITCHES, True)
            kept[name] = with_gaps(value)
    return kept


def _reword(request: Document, kept: Kept, notes: Notes) -> None:
    """From CloudFormation's words to CreateTable's."""
    if stream := as_map(request.get("StreamSpecification")):
        lacking, stream = split(stream, ("ResourcePolicy", "Tags"))
        kept.properties |= present(StreamSpecification=_keep(lacking, " of the stream", notes))
        is_on = flag(member(stream, "StreamEnabled")) is not False
        request["StreamSpecification"] = {"StreamEnabled": True, **stream} if is_on else None
    if encryption := as_map(request.get("SSESpecification")):
        request["SSESpecification"] = _encryption(encryption, kept, notes)
    if isinstance(tags := request.get("Tags"), dict) and member(tags, "Key") is None:
        request["Tags"] = [{"Key": key, "Value": value} for key, value in tags.items()]
    for index in map(as_map, as_list(request.get("GlobalSecondaryIndexes"))):
        name = str(member(index, "IndexName"))
        lacking = {each: index.pop(each) for each in _KEPT_PROPERTIES if each in index}
        if found := _keep(lacking, f" of the index {name}", notes):
            kept.index_properties[name] = found


def _encryption(given: Document, kept: Kept, notes: Notes) -> Document | None:
    for name in split(given, ("SSEEnabled", "Enabled", "SSEType", "KMSMasterKeyId"))[1]:
        notes.unknown(f"SSESpecification.{name}")
    is_on = member(given, "SSEEnabled") or member(given, "Enabled")
    if not conform(Boolean(), is_on, "SSESpecification", notes) or member(given, "SSEType") == "AES256":
        return None
    key = member(given, "KMSMasterKeyId")
    if isinstance(key, StandIn):
        notes.stood_in("KMSMasterKeyId", key, "alias/aws/dynamodb")
        kept.properties["SSESpecification"] = {"SSEType": "KMS", "KMSMasterKeyId": with_gaps(key)}
    elif key:
        return {"Enabled": True, "SSEType": "KMS", "KMSMasterKeyId": key}
    return {"Enabled": True}


def _drop_refused_settings(request: Document, notes: Notes) -> None:
    """Raises if the table is refused even without its tags and limits, which are not worth losing it for."""
    owners = [request, *request.get("GlobalSecondaryIndexes", ())]
    settings = [
        (owner, name, owner.pop(name)) for owner in owners for name in INDEX_SETTINGS if name in owner
    ]
    tags = as_list(request.pop("Tags", None))
    _check(request)
    for owner, name, value in settings:
        _try(request, owner, name, value, name, notes)
    # A tag such as ringside:n is legal only after the one that sets the mode.
    for tag in sorted(tags[:MAX_TAGS], key=lambda tag: member(tag, "Key") != "ringside:mode"):
        label = f"the tag {member(tag, 'Key')}"
        if member(tag, "Value") is None:
            tag = as_map(tag) | {"Value": ""}
        _try(request, request, "Tags", [*request.get("Tags", ()), tag], label, notes)
    if tags[MAX_TAGS:]:
        notes.left_out(f"every tag after the first {MAX_TAGS}", "DynamoDB takes no more")


def _try(request: Document, owner: Document, name: str, value: Any, label: str, notes: Notes) -> None:
    before = dict(owner)
    owner[name] = value
    try:
        _check(request)
    except RequestError as error:
        owner.clear()
        owner.update(before)
        notes.left_out(label, f"DynamoDB would refuse it. {error.message}")


def _check(request: Document) -> None:
    CREATE_TABLE.validate(request)
    parse_definition(request["TableName"], request, 0)
