import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import boto3

from console.lab.experiments.scripts.tables import table

CLIENTS, IDS_EACH = 8, 10
db = boto3.client("dynamodb")
together = threading.Barrier(CLIENTS)


def get_add_put(turn: int) -> int:
    key = {"pk": {"S": "naive"}}
    item = db.get_item(TableName=TABLE, Key=key, ConsistentRead=True).get("Item")
    if turn == 0:
        together.wait(30)  # The first requests arrive together.
    drawn = int(item["n"]["N"]) + 1 if item else 1
    db.put_item(TableName=TABLE, Item={**key, "n": {"N": str(drawn)}})
    return drawn


def atomic_add(turn: int) -> int:
    reply = db.update_item(
        TableName=TABLE,
        Key={"pk": {"S": "atomic"}},
        UpdateExpression="ADD n :one",
        ExpressionAttributeValues={":one": {"N": "1"}},
        ReturnValues="UPDATED_NEW",
    )
    return int(reply["Attributes"]["n"]["N"])


def race(draw: Callable[[int], int]) -> None:
    with ThreadPoolExecutor(CLIENTS) as threads:
        drawn = threads.map(lambda _: [draw(turn) for turn in range(IDS_EACH)], range(CLIENTS))
        ids = [one for own in drawn for one in own]
    print(f"{draw.__name__}: {len(ids) - len(set(ids))} duplicates in {len(ids)} ids")


with table(db, {"pk": "S"}) as TABLE:
    race(get_add_put)
    race(atomic_add)
