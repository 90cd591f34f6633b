"""CreateTable requests, and what DescribeTable replies."""

from typing import Any

import msgspec

from console.common.files.nesting import check_depth
from console.designer.formats.building import build_table
from console.designer.formats.conforming import split
from console.designer.formats.kept import HOME_REGION, Kept, with_gaps
from console.designer.formats.members import as_list, as_map, member, present, text_in
from console.designer.formats.notes import Notes
from console.designer.formats.tally import Tally
from console.designer.model.design import TableDesign
from storeengine.items.types import Document

_MAX_WRAPPERS = 4
# What a description says of a table's present state is no part of its design.
_STATE = (
    *("TableArn", "TableId", "TableStatus", "TableSizeBytes", "ItemCount", "CreationDateTime"),
    *("IndexArn", "IndexStatus", "IndexSizeBytes", "Backfilling", "Status", "Risks"),
    *("NumberOfDecreasesToday", "LastIncreaseDateTime", "LastDecreaseDateTime"),
    *("LatestStreamArn", "LatestStreamLabel", "RestoreSummary", "ArchivalSummary", "GlobalTableVersion"),
    *("ReplicaArn", "ReplicaStatus", "ReplicaStatusDescription", "ReplicaStatusPercentProgress"),
    *("ReplicaInaccessibleDateTime", "LastUpdateDateTime"),
)
_DESCRIBED = (
    "BillingModeSummary",
    "TableClassSummary",
    "SSEDescription",
    "TimeToLiveDescription",
    "Replicas",
    "GlobalTableWitnesses",
)
_GLOBAL = ("MultiRegionConsistency", "GlobalTableSettingsReplicationMode", "GlobalTableSourceArn")


def find_requests(document: Any, wrappers: int = _MAX_WRAPPERS) -> list[Document]:
    """Alone, in a list, or under names such as Table and TableDescription."""
    if member(document, "KeySchema") is not None:
        # An index on its own has a KeySchema too.
        return [] if member(document, "IndexName") else [document]
    children = as_list(document) or as_map(document).values()
    return [found for child in children for found in find_requests(child, wrappers - 1)] if wrappers else []


def read_request(given: Document, default_name: str, notes: Notes) -> TableDesign:
    name = member(given, "TableName")
    notes = notes.about(text_in(name) or default_name)
    described, request = split(_without_state(given), _DESCRIBED)
    if name is None:
        notes.add(f"There is no TableName, so {default_name!r} stands in.")
        request["TableName"] = default_name
    lacking, request = split(request, _GLOBAL)
    for each in lacking:
        notes.kept(each)
    if isinstance(policy := request.get("ResourcePolicy"), str):
        request["ResourcePolicy"] = {"PolicyDocument": _policy(policy)}
    kept = global_parts(given, lacking, notes)
    return build_table(_from_summaries(described, request) | request, kept, notes)


def global_parts(given: Document, properties: Document, notes: Notes) -> Kept:
    """The replicas and witness of a description, beside these properties of a global table."""
    described = split(_without_state(given), _DESCRIBED)[0]
    witnesses = [
        {"Region": member(each, "RegionName")} for each in as_list(described.get("GlobalTableWitnesses"))
    ]
    properties = properties | present(GlobalTableWitnesses=witnesses)
    return Kept(replicas=_replicas(given, described, notes), global_properties=with_gaps(properties))


def unread_members(document: Any, wrappers: int = _MAX_WRAPPERS) -> list[str]:
    """Those beside the requests, such as the reply of DescribeContinuousBackups."""
    if member(document, "KeySchema") is not None or not wrappers:
        return []
    found = [name for each in as_list(document) for name in unread_members(each, wrappers - 1)]
    for name, child in as_map(document).items():
        if find_requests(child, wrappers - 1):
            found += unread_members(child, wrappers - 1)
        elif name != "ResponseMetadata":
            found.append(name)
    return found


def _replicas(given: Document, described: Document, notes: Notes) -> list[Document]:
    """In the words of a GlobalTable. A description may leave out the Region that it came from."""
    listed = [as_map(each) for each in as_list(described.get("Replicas"))]
    if not listed:
        return []
    home = "".join(text_in(member(given, "TableArn")).split(":")[3:4])
    replicas: dict[str, Document] = {home: {"Region": home or HOME_REGION}}
    for each in listed:
        if (region := text_in(member(each, "RegionName"))) and region not in replicas:
            replicas[region] = {"Region": region} | _overrides(each, f"the replica in {region}", notes)
    return list(replicas.values())


def _overrides(described: Document, label: str, notes: Notes) -> Document:
    """Of a replica, or of one of its indexes."""
    own = Tally(_without_state(split(described, ["RegionName"])[1]))
    units = own.take("ProvisionedThroughputOverride", "ReadCapacityUnits")
    cap = own.take("OnDemandThroughputOverride", "MaxReadRequestUnits")
    indexes = [_overrides(as_map(each), label, notes) for each in as_list(own.take("GlobalSecondaryIndexes"))]
    found = present(
        IndexName=own.take("IndexName"),
        TableClass=own.take("ReplicaTableClassSummary", "TableClass"),
        SSESpecification=present(KMSMasterKeyId=own.take("KMSMasterKeyId")),
        ReadProvisionedThroughputSettings=present(ReadCapacityUnits=units or None),
        ReadOnDemandThroughputSettings=present(MaxReadRequestUnits=cap),
        GlobalSecondaryIndexes=[each for each in indexes if each.keys() - {"IndexName"}],
        GlobalTableSettingsReplicationMode=own.take("GlobalTableSettingsReplicationMode"),
    )
    for name in own.left():
        notes.unknown(f"{name} of {label}")
    overrides: Document = with_gaps(found)
    return overrides


def _without_state(owner: Document) -> Document:
    """Of a table or an index. A description's warm throughput is only what the table has reached."""
    rest = split(owner, _STATE)[1]
    if member(rest, "WarmThroughput", "Status"):
        rest = split(rest, ["WarmThroughput"])[1]
    for name, value in rest.items():
        if name.lower().endswith("secondaryindexes") and isinstance(value, list):
            rest[name] = [_without_state(each) if isinstance(each, dict) else each for each in value]
        elif isinstance(value, dict):
            # A cap of -1 is one that was removed.
            rest[name] = {key: each for key, each in split(value, _STATE)[1].items() if each != -1} or None
    return rest


def _from_summaries(described: Document, request: Document) -> Document:
    mode = member(described, "BillingModeSummary", "BillingMode")
    if mode is None and member(request, "ProvisionedThroughput", "ReadCapacityUnits") == 0:
        mode = "PAY_PER_REQUEST"
    key = member(described, "SSEDescription", "KMSMasterKeyArn")
    expiry = member(described, "TimeToLiveDescription", "AttributeName")
    return present(
        BillingMode=mode,
        TableClass=member(described, "TableClassSummary", "TableClass"),
        SSESpecification=key and {"Enabled": True, "KMSMasterKeyId": key},
        TimeToLiveSpecification=expiry and {"AttributeName": expiry},
    )


def _policy(text: str) -> Any:
    try:
        check_depth(text)
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text
