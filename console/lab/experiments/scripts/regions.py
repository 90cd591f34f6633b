import random
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from typing import Any

import boto3

from console.lab.experiments.scripts.rest import api, fault

ADDS_EACH, LAG_MS, BOTH_REGIONS = 10, 100, True
KEY = {"pk": {"S": "counter"}}
WAIT = {"Delay": 1}


def add(db: Any, name: str) -> None:
    one = {":one": {"N": "1"}}
    while True:
        try:
            db.update_item(
                TableName=name, Key=KEY, UpdateExpression="ADD n :one", ExpressionAttributeValues=one
            )
        except db.exceptions.ClientError as error:
            if error.response["Error"]["Code"] != "ReplicatedWriteConflictException":
                raise
            time.sleep(random.uniform(0, 0.05))
        else:
            return


def change(name: str, verb: str, *, strong: bool) -> None:
    """Create or delete the second replica, and a strong table's witness."""
    more: dict[str, Any] = (
        {"GlobalTableWitnessUpdates": [{verb: {"RegionName": regions[2]}}]} if strong else {}
    )
    if strong and verb == "Create":
        more["MultiRegionConsistency"] = "STRONG"
    home.update_table(TableName=name, ReplicaUpdates=[{verb: {"RegionName": regions[1]}}], **more)
    other.get_waiter("table_exists" if verb == "Create" else "table_not_exists").wait(
        TableName=name, WaiterConfig=WAIT
    )
    home.get_waiter("table_exists").wait(TableName=name, WaiterConfig=WAIT)


def count(mode: str) -> None:
    name, strong = f"experiment-{secrets.token_hex(4)}", mode == "strong"
    home.create_table(
        TableName=name,
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    cleanup.callback(home.delete_table, TableName=name)
    home.get_waiter("table_exists").wait(TableName=name, WaiterConfig=WAIT)
    change(name, "Create", strong=strong)
    cleanup.callback(change, name, "Delete", strong=strong)
    lag = fault("region-lag", region=regions[1], delay_ms=LAG_MS) if LAG_MS else nullcontext()
    with lag, ThreadPoolExecutor(2) as threads:
        for _ in range(ADDS_EACH):
            list(threads.map(add, (home, other if BOTH_REGIONS else home), (name, name)))
    while True:
        items = [
            db.get_item(TableName=name, Key=KEY, ConsistentRead=True).get("Item") for db in (home, other)
        ]
        if items[0] == items[1]:
            break
        time.sleep(0.1)
    print(f"{mode}: {items[0]['n']['N']} after {2 * ADDS_EACH} adds")


with ExitStack() as cleanup:
    regions = [region["name"] for region in api("GET", "regions/")["results"]]
    for number in range(len(regions), 3):
        regions.append(api("POST", "regions/", name=f"own-scratch-{number}")["name"])
        cleanup.callback(api, "DELETE", f"regions/{regions[-1]}/")
    home, other = (boto3.client("dynamodb", region_name=region) for region in regions[:2])
    count("eventual")
    count("strong")
