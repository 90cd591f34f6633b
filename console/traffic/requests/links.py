"""The console's pages that a request leads to."""

from collections.abc import Iterator
from urllib.parse import urlencode

from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries
from console.traffic.model.records import Record
from storeengine import regions
from storeengine.capacity.limits import Cause
from storeengine.items.schema import Table
from storeengine.items.types import Document, Item

_LIMIT_TABS = {Cause.PROVISIONED: "settings", Cause.MAX_ON_DEMAND: "settings", Cause.BACKLOG: "indexes"}


def add_links(described: Document, record: Record) -> Document:
    """To `links`, and to each key that names an item of a table that still exists."""
    with regions.entered(record.region):
        tables = {table.name: table for name in record.tables for table in entries.load(name)}
    for key in described["keys"]:
        key["url"] = _item_url(tables.get(key["table"]), key["Key"])
    links = dict.fromkeys(_links(described, record, tables))
    return described | {"links": [{"kind": kind, "label": label, "url": url} for kind, label, url in links]}


def _links(described: Document, record: Record, tables: dict[str, Table]) -> Iterator[tuple[str, str, str]]:
    for fault in described["faults"] + described["faults_in_force"]:
        yield "fault", f"The {fault['description']}", f"/faults/?show={fault['id']}"
    for cause in filter(None, (record.cause, *record.undone)):
        for limit in (one for one in cause.limits if one.table in tables):
            tab = _LIMIT_TABS.get(limit.cause, "metrics")
            yield "limit", f"The limit of {limit.index or limit.table}", _url(tables[limit.table], tab)
    if record.stale_s:
        yield "sandbox", "The sandbox's stale reads", "/sandboxes/"
    keys = described["keys"]
    at_fault = [place for cause in record.undone for _, place in cause.parts]
    is_about_one = len(keys) == len(record.tables) == 1 and not at_fault
    places = [0] if is_about_one else at_fault if len(at_fault) == 1 else []
    for place in places:
        if place is not None and place < len(keys) and keys[place]["url"]:
            yield "item", "The item", keys[place]["url"]
    yield "pattern", "Its pattern", f"/traffic/patterns/{record.pattern}/"


def _item_url(table: Table | None, key: Item) -> str | None:
    attributes = table.definition.keys.attributes if table else ()
    if table is None or not all(one.type in key.get(one.name, ()) for one in attributes):
        return None
    texts = (key[one.name][one.type] for one in attributes)
    return _url(table, "item", *zip(("partition", "sort"), texts, strict=False))


def _url(table: Table, tab: str, *query: tuple[str, str]) -> str:
    """The list of requests covers all Regions, so a link names its own unless it is the one in view."""
    if table.region != regions.current():
        query = (*query, ("region", region_list.name_of(table.region)))
    return f"/tables/{table.name}/{tab}/{'?' if query else ''}{urlencode(query)}"
