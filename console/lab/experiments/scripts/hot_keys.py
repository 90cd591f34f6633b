import time

import boto3

from console.lab.experiments.scripts.tables import table

BURSTS, WRITES, ITEM_KB, SHARDS = 3, 20, 100, 10
BODY = {"S": "x" * (ITEM_KB * 1024 - 50)}
db = boto3.client("dynamodb")


def write(name: str, shards: int) -> None:
    throttled = 0
    for burst in range(BURSTS):
        time.sleep(1)
        numbers = range(burst * WRITES, (burst + 1) * WRITES)
        items = [{"pk": {"S": f"{name}#{n % shards}"}, "sk": {"N": str(n)}, "body": BODY} for n in numbers]
        reply = db.batch_write_item(RequestItems={TABLE: [{"PutRequest": {"Item": item}} for item in items]})
        throttled += len(reply["UnprocessedItems"].get(TABLE, []))
    print(f"{name}: {throttled} of {BURSTS * WRITES} writes throttled")


strict = [{"Key": "ringside:throttling", "Value": "strict"}]  # No saved-up burst.
with table(db, {"pk": "S", "sk": "N"}, Tags=strict) as TABLE:
    write("hot", 1)
    write("sharded", SHARDS)
