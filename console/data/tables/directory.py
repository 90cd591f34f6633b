"""Listing, describing, creating and changing tables, for the pages and the REST API alike."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from console.cluster import runtime
from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from console.common import pool
from storeengine import regions, sandboxes
from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import table_arn

NAME_PATTERN = "[A-Za-z0-9_.-]+"
_DESCRIBED_AT_ONCE = 25


def names() -> list[str]:
    return list(CatalogEntry.objects.filter(deleting=False, is_witness=False).values_list("name", flat=True))


def identify(name: str) -> Table:
    """Asks no node, so it works whatever state the cluster is in."""
    found = entries.load(name) if name else []
    if not found or found[0].deleting or found[0].definition.is_witness:
        raise ResourceNotFoundError(f"There is no table named {name}.")
    return found[0]


def describe(name: str) -> Document:
    description: Document = runtime.call("DescribeTable", {"TableName": name})["Table"]
    return description


def describe_each(table_names: Iterable[str]) -> list[Document]:
    """Leaves out a table that was deleted since it was listed."""

    def attempt(name: str) -> Document | None:
        try:
            return describe(name)
        except ResourceNotFoundError:
            return None

    # During an outage each call waits out its deadline, so they must not queue behind one another.
    with (
        pool.lent_back(),
        ThreadPoolExecutor(
            _DESCRIBED_AT_ONCE, initializer=_enter, initargs=(sandboxes.current(), regions.current())
        ) as threads,
    ):
        return [description for description in threads.map(attempt, table_names) if description]


def create(request: Document) -> Document:
    """Takes a CreateTable request, which may also hold Ringside's `Replication`."""
    return describe(runtime.call("CreateTable", request)["TableDescription"]["TableName"])


def delete(name: str) -> None:
    runtime.call("DeleteTable", {"TableName": name})


def update(name: str, request: Document) -> Document:
    """Takes an UpdateTable request, and gives the table's description."""
    description: Document = runtime.call("UpdateTable", addressed(name, request))["TableDescription"]
    return description


def time_to_live(name: str) -> Document:
    description: Document = runtime.call("DescribeTimeToLive", {"TableName": name})["TimeToLiveDescription"]
    return description


def set_time_to_live(name: str, specification: Document) -> None:
    runtime.call("UpdateTimeToLive", {"TableName": name, "TimeToLiveSpecification": specification})


def recovery(name: str) -> Document:
    reply = runtime.call("DescribeContinuousBackups", {"TableName": name})
    description: Document = reply["ContinuousBackupsDescription"]["PointInTimeRecoveryDescription"]
    return description


def set_recovery(name: str, specification: Document) -> None:
    request = {"TableName": name, "PointInTimeRecoverySpecification": specification}
    runtime.call("UpdateContinuousBackups", request)


def tag(name: str, tags: object) -> None:
    runtime.call("TagResource", {"ResourceArn": _arn(name), "Tags": tags})


def untag(name: str, key: str) -> None:
    runtime.call("UntagResource", {"ResourceArn": _arn(name), "TagKeys": [key]})


def addressed(name: str, request: Document) -> Document:
    """The request with `name` as its table. It may not name another."""
    if request.get("TableName", name) != name:
        raise ValidationError(f"TableName differs from the table in the path, {name}.")
    return {**request, "TableName": name}


def _arn(name: str) -> str:
    return table_arn(region_list.name_of(regions.current()), identify(name).definition.name)


def _enter(sandbox: int, region: str) -> None:
    sandboxes.enter(sandbox)
    regions.enter(region)
