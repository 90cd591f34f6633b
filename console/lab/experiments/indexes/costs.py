"""The units that the store reports for the same work through each kind of index and projection."""

from dataclasses import dataclass
from functools import partial

from console.lab.experiments.indexes import orders
from console.lab.experiments.indexes.orders import GLOBAL, LOCAL, PROJECTIONS
from console.lab.experiments.lab import Lab
from console.lab.workloads.client import Client
from storeengine.items.types import Document

ORDERS = 10
_CUSTOMER = "costs"


@dataclass(frozen=True, slots=True)
class Cost:
    """Write units are the index's own, for one order. Read units are all that it takes to read ORDERS."""

    put: float
    change_notes: float
    read_prices: float
    read_whole: float


def measure(lab: Lab, table: str, item_kb: int) -> dict[str, Cost]:
    """By index. `table` is made from `orders.with_every_index`. Raises CallError."""
    client = lab.connect()
    put, *_ = [_put(client, table, orders.order(_CUSTOMER, number, item_kb)) for number in range(ORDERS)]
    changed = _put(client, table, orders.order(_CUSTOMER, 0, item_kb, filler="y"))
    costs = {}
    for kind in (LOCAL, GLOBAL):
        for projection in PROJECTIONS:
            name = orders.index_name(kind, projection)
            prices, whole = (
                lab.wait_for(partial(_read, client, table, kind, projection, wanted), f"the index {name}")
                for wanted in ("price", "all")
            )
            costs[name] = Cost(put.get(name, 0), changed.get(name, 0), prices, whole)
    return costs


def _put(client: Client, table: str, item: Document) -> dict[str, float]:
    request = {"TableName": table, "Item": item, "ReturnConsumedCapacity": "INDEXES"}
    used = client.call("PutItem", request)["ConsumedCapacity"]
    indexes = used.get("LocalSecondaryIndexes", {}) | used.get("GlobalSecondaryIndexes", {})
    return {name: units["CapacityUnits"] for name, units in indexes.items()}


def _read(client: Client, table: str, kind: str, projection: str, wanted: str) -> float | None:
    """Eventually consistent on both sides, so that they compare. None while an order is missing."""
    metered = {"ReturnConsumedCapacity": "TOTAL"}
    request = orders.query(table, orders.index_name(kind, projection), _CUSTOMER, **metered)
    # A local index fetches what it lacks. For a global one, that is left to the caller.
    must_fetch = kind == GLOBAL and projection not in (wanted, "all")
    if not must_fetch:
        request |= {"Select": "ALL_ATTRIBUTES"} if wanted == "all" else {"ProjectionExpression": wanted}
    page = client.call("Query", request)
    found, units = page["Items"], float(page["ConsumedCapacity"]["CapacityUnits"])
    if must_fetch and found:
        keys = [{name: item[name] for name in ("customer", "id")} for item in found]
        fetched = client.call("BatchGetItem", {"RequestItems": {table: {"Keys": keys}}, **metered})
        found = fetched["Responses"].get(table, [])
        units += sum(used["CapacityUnits"] for used in fetched["ConsumedCapacity"])
    return units if len(found) == ORDERS else None
