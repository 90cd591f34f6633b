"""A live table as a design: its definition, some of its items as samples, and entities guessed from those."""

from dataclasses import replace

from console.cluster import runtime
from console.data.tables import directory
from console.designer.live_tables import loaded_samples
from console.designer.model.design import Design, Sample
from console.designer.model.inference import with_entities
from console.designer.model.tables import INDEX_LISTS, table_from_request
from storeengine.items.types import Document
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.tables.replication import settings_of

SAMPLE_SEGMENTS = 5
SAMPLES_PER_SEGMENT = 10


def design_of(name: str) -> Design:
    definition = directory.identify(name).definition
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
    table = replace(
        table_from_request(request), ttl_attribute=definition.ttl_attribute, samples=_samples(name)
    )
    keys = (key_of_item(definition.keys, each.item) for each in table.samples)
    loaded_samples.remember(name, keys, are_all=False)
    return Design(name=name, tables=(with_entities(table, description.get("ItemCount")),))


def _as_requested(description: Document) -> Document:
    """A description gives zeros for on-demand capacity, and warm throughput that nobody asked for."""
    request = {**description, "WarmThroughput": None}
    if not description.get("ProvisionedThroughput", {}).get("ReadCapacityUnits"):
        request["ProvisionedThroughput"] = None
    return request


def _samples(name: str) -> tuple[Sample, ...]:
    """From several parts of the ring, as the first items of a Scan may all be of one partition."""
    request = {"TableName": name, "TotalSegments": SAMPLE_SEGMENTS, "Limit": SAMPLES_PER_SEGMENT}
    pages = (runtime.call("Scan", {**request, "Segment": segment}) for segment in range(SAMPLE_SEGMENTS))
    return tuple(Sample(item=item) for page in pages for item in page["Items"])
