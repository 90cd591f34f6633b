"""A live table in a design's terms: its definition, how many items it has, and some of them."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from console.cluster import runtime
from console.data.tables import directory
from console.designer.formats.kept import Kept
from console.designer.formats.members import present
from console.designer.formats.notes import Notes
from console.designer.formats.requests import global_parts
from console.designer.live_tables import loaded_samples
from console.designer.live_tables.recoveries import kept_with_recovery
from console.designer.model.design import TableDesign
from console.designer.model.tables import INDEX_LISTS, definition_of, table_from_request
from storeengine.errors import ThrottledError
from storeengine.items.types import Document, Item
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.tables.replication import settings_of

SAMPLE_SEGMENTS = 5
MAX_SAMPLES = 1000


class LiveTable(NamedTuple):
    design: TableDesign
    """It has no entities or samples yet."""
    items: list[Item]
    item_count: int


def live_table(name: str) -> LiveTable:
    live = directory.identify(name)
    definition = live.definition
    description = directory.describe(name)
    request = _as_requested(description)
    for member in INDEX_LISTS.values():
        indexes = (each for each in description.get(member, ()) if each.get("IndexStatus") != "DELETING")
        request[member] = [_as_requested(index) for index in indexes]
    request["TableClass"] = definition.table_class
    request["Tags"] = [{"Key": key, "Value": value} for key, value in definition.tags.items()]
    if definition.replication:
        request["Replication"] = settings_of(definition.replication)
    if definition.kms_key:
        request["SSESpecification"] = {
            "Enabled": True,
            "SSEType": "KMS",
            "KMSMasterKeyId": definition.kms_key,
        }
    table = replace(table_from_request(request), ttl_attribute=definition.ttl_attribute)
    kept = Kept()
    if definition.membership:
        properties = present(MultiRegionConsistency=description.get("MultiRegionConsistency"))
        kept = global_parts(description, properties, Notes())
    table = replace(table, kept=kept_with_recovery(kept, live).to_document())
    items, are_all = _some_items(name)
    return LiveTable(table, items, len(items) if are_all else description.get("ItemCount", 0))


def remember_samples(table: TableDesign) -> None:
    """So that a deploy neither brings back an item that is deleted later, nor adds a made-up one."""
    keys = definition_of(table).keys
    loaded_samples.remember(
        table.name, (key_of_item(keys, each.item) for each in table.samples), are_all=False
    )


def _as_requested(description: Document) -> Document:
    """A description gives zeros for on-demand capacity, and warm throughput that nobody asked for."""
    request = {**description, "WarmThroughput": None}
    if not description.get("ProvisionedThroughput", {}).get("ReadCapacityUnits"):
        request["ProvisionedThroughput"] = None
    return request


def _some_items(name: str) -> tuple[list[Item], bool]:
    """From several parts of the ring, as the first items of a Scan may all be of one partition."""
    items: list[Item] = []
    unfinished: dict[int, Item | None] = dict.fromkeys(range(SAMPLE_SEGMENTS))
    # A table that is being throttled is the one whose design is most wanted.
    with suppress(ThrottledError):
        # In the second round, long segments take what short ones have left, so a small table is read whole.
        for limit in (MAX_SAMPLES // SAMPLE_SEGMENTS, MAX_SAMPLES):
            for segment, start in list(unfinished.items()):
                if len(items) == MAX_SAMPLES:
                    break
                request = {"TableName": name, "TotalSegments": SAMPLE_SEGMENTS, "Segment": segment}
                rest = {"ExclusiveStartKey": start, "Limit": min(limit, MAX_SAMPLES - len(items))}
                page = runtime.call("Scan", request | rest)
                items += page["Items"]
                if cursor := page.get("LastEvaluatedKey"):
                    unfinished[segment] = cursor
                else:
                    del unfinished[segment]
    return items, not unfinished
