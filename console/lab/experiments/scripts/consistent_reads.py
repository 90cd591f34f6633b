import random
import secrets
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import boto3

from console.lab.experiments.scripts.rest import api, fault
from console.lab.experiments.scripts.tables import table

LAG_MS, PAUSE_MS, ROUNDS, ANY_ZONE = 200, 50, 20, False
SEED = 1
random.seed(SEED)

NODES = api("GET", "nodes/?page_size=100")["results"]
ZONE = min(node["zone"] for node in NODES)
URL = boto3.client("dynamodb").meta.endpoint_url
db = boto3.client("dynamodb", endpoint_url=URL if ANY_ZONE else f"{URL}/zones/{ZONE}")


def play(steps: list[str], consistent: bool) -> list[str]:
    key, seen = {"pk": {"S": secrets.token_hex(8)}}, []

    def call(what: str) -> None:
        if what.startswith("R"):
            item = db.get_item(TableName=TABLE, Key=key, ConsistentRead=consistent).get("Item")
            seen.append(f"{what} {item['colour']['S'] if item else 'nothing'}")
        else:
            db.put_item(TableName=TABLE, Item={**key, "colour": {"S": what}})

    for step in steps:
        with ThreadPoolExecutor() as threads:
            list(threads.map(call, step.split("+")))
        time.sleep(random.uniform(0, PAUSE_MS / 1000))
    return seen


# A colour is a write. Calls joined by + start together.
TIMINGS = ["red ruby R1 R2", "ruby garnet+R1 R2", "garnet+brick R1 R2"]

with ExitStack() as cleanup:
    TABLE = cleanup.enter_context(table(db, {"pk": "S"}))
    for node in [node["name"] for node in NODES if LAG_MS and node["zone"] == ZONE]:
        cleanup.enter_context(fault("replica-lag", node=node, delay_ms=LAG_MS, seconds=600))
    for timing in TIMINGS:
        for consistent in (True, False):
            with ThreadPoolExecutor(5) as threads:
                rounds = threads.map(play, [timing.split()] * ROUNDS, [consistent] * ROUNDS)
                seen = Counter(answer for answers in rounds for answer in answers)
            print(f"{timing}, {'consistent' if consistent else 'eventual'}: {dict(sorted(seen.items()))}")
