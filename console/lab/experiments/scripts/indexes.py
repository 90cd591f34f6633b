import time
from typing import Any

import boto3
from botocore.config import Config

from console.lab.experiments.scripts.rest import fault
from console.lab.experiments.scripts.tables import key_schema, table

WRITES, LAG_MS, ITEM_KB, INDEX_UNITS = 20, 300, 4, 5
TABLE_UNITS, ORDERS = 1000, 10
TYPES = {"customer": "S", "id": "N", "placed": "N"}
PROJECTIONS = {
    "keys": {"ProjectionType": "KEYS_ONLY"},
    "price": {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["price"]},
    "all": {"ProjectionType": "ALL"},
}
# Retries would hide throttling.
db = boto3.client("dynamodb", config=Config(retries={"total_max_attempts": 1}))


def index(kind: str, projection: str) -> dict[str, Any]:
    name, keys = f"{kind}-{projection}", key_schema("customer", "placed")
    return {"IndexName": name, "KeySchema": keys, "Projection": PROJECTIONS[projection]}


def provision(units: int) -> dict[str, Any]:
    return {"ProvisionedThroughput": {"ReadCapacityUnits": 1, "WriteCapacityUnits": units}}


def put(name: str, customer: str, n: int, kb: int = ITEM_KB, filler: str = "x") -> dict[str, float]:
    """Returns the write units of each index."""
    item = {"customer": {"S": customer}, "id": {"N": str(n)}, "placed": {"N": str(n)}, "price": {"N": "25"}}
    item["notes"] = {"S": filler * (kb * 1024 - 180)}
    used = db.put_item(TableName=name, Item=item, ReturnConsumedCapacity="INDEXES")["ConsumedCapacity"]
    indexes = used.get("LocalSecondaryIndexes", {}) | used.get("GlobalSecondaryIndexes", {})
    return {one: units["CapacityUnits"] for one, units in indexes.items()}


def query(name: str, index_name: str, customer: str, **members: Any) -> Any:
    return db.query(
        TableName=name,
        IndexName=index_name,
        KeyConditionExpression="customer = :customer",
        ExpressionAttributeValues={":customer": {"S": customer}},
        ReturnConsumedCapacity="TOTAL",
        **members,
    )


def read_units(name: str, index_name: str, wanted: str) -> Any:
    kind, projection = index_name.split("-")
    while (page := query(name, index_name, "costs"))["Count"] < ORDERS:
        time.sleep(0.1)
    if kind == "global" and projection not in (wanted, "all"):  # Only a local index fetches what it lacks.
        found = [{"customer": item["customer"], "id": item["id"]} for item in page["Items"]]
        fetched = db.batch_get_item(RequestItems={name: {"Keys": found}}, ReturnConsumedCapacity="TOTAL")
        return page["ConsumedCapacity"]["CapacityUnits"] + fetched["ConsumedCapacity"][0]["CapacityUnits"]
    select = {"Select": "ALL_ATTRIBUTES"} if wanted == "all" else {"ProjectionExpression": wanted}
    return query(name, index_name, "costs", **select)["ConsumedCapacity"]["CapacityUnits"]


def costs(name: str) -> None:
    new, *_ = [put(name, "costs", n) for n in range(ORDERS)]
    changed = put(name, "costs", 0, filler="y")
    for one in sorted(new):
        prices, whole = read_units(name, one, "price"), read_units(name, one, "all")
        print(f"{one}: put {new[one]:g}, change {changed.get(one, 0):g}, prices {prices:g}, whole {whole:g}")


def staleness(name: str, lag_ms: int) -> None:
    stale = {"local": 0, "global": 0}
    for n in range(WRITES):
        put(name, f"lag-{lag_ms}", n, kb=1)
        for kind in sorted(stale, reverse=n % 2 == 1):  # They take turns at being asked first.
            page = query(name, f"{kind}-keys", f"lag-{lag_ms}", ConsistentRead=kind == "local")
            stale[kind] += page["Count"] <= n
    print(f"stale reads with {lag_ms} ms of added lag: {stale}")


def pressure(kind: str, **indexes: Any) -> None:
    strict = [{"Key": "ringside:throttling", "Value": "strict"}]  # No saved-up burst.
    throttled = 0
    with table(db, TYPES, Tags=strict, **provision(TABLE_UNITS), **indexes) as name:
        for n in range(WRITES):
            try:
                put(name, f"customer-{n}", n)
            except db.exceptions.ProvisionedThroughputExceededException:
                throttled += 1
    print(f"with a {kind} index: {throttled} of {WRITES} writes throttled")


with table(
    db,
    TYPES,
    LocalSecondaryIndexes=[index("local", one) for one in PROJECTIONS],
    GlobalSecondaryIndexes=[index("global", one) for one in PROJECTIONS],
) as orders:
    costs(orders)
    staleness(orders, 0)
    if LAG_MS:
        with fault("index-lag", table=orders, index="global-keys", delay_ms=LAG_MS):
            staleness(orders, LAG_MS)
pressure("local", LocalSecondaryIndexes=[index("local", "all")])
pressure("global", GlobalSecondaryIndexes=[index("global", "all") | provision(INDEX_UNITS)])
