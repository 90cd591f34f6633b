"""Creates a design's tables, loads its samples and runs each of its access patterns. Written by Ringside.

Like any boto3 program it goes to AWS, unless AWS_ENDPOINT_URL_DYNAMODB names another endpoint.
For Ringside, first: eval "$(ringside env)"
"""

# COMMENT
import time
from typing import Any

import boto3

TABLES: list[Any] = []

TTL_ATTRIBUTES: dict[str, str] = {}

SAMPLES: dict[str, Any] = {}


def create_tables(client: Any) -> None:
    """A table that exists is left as it is, and gets no samples."""
    for request in TABLES:
        name = request["TableName"]
        try:
            client.create_table(**request)
        except client.exceptions.ResourceInUseException:
            print(f"{name} exists")
            continue
        client.get_waiter("table_exists").wait(TableName=name, WaiterConfig={"Delay": 1, "MaxAttempts": 600})
        if name in TTL_ATTRIBUTES:
            expiry = {"AttributeName": TTL_ATTRIBUTES[name], "Enabled": True}
            client.update_time_to_live(TableName=name, TimeToLiveSpecification=expiry)
        for item in SAMPLES[name]:
            client.put_item(TableName=name, Item=item)
        print(f"{name} created with {len(SAMPLES[name])} items")


def all_pages(call: Any, **request: Any) -> list[Any]:
    """The items of a Query or Scan, to its end."""
    items = []
    while True:
        page = call(**request)
        items += page["Items"]
        if "LastEvaluatedKey" not in page:
            return items
        request["ExclusiveStartKey"] = page["LastEvaluatedKey"]


def whole_batch(call: Any, **request: Any) -> list[Any]:
    """A batch may be served in part, so the rest is sent again. Returns the items that it read."""
    items = []
    for attempt in range(10):
        reply = call(**request)
        items += [item for found in reply.get("Responses", {}).values() for item in found]
        request["RequestItems"] = reply.get("UnprocessedKeys") or reply.get("UnprocessedItems")
        if not request["RequestItems"]:
            return items
        time.sleep(0.05 * 2**attempt)
    raise RuntimeError(f"Still unprocessed: {request['RequestItems']}")


# FUNCTIONS
PATTERNS: list[Any] = []


def main() -> None:
    client = boto3.client("dynamodb")
    create_tables(client)
    for name, pattern in PATTERNS:
        print(f"{name!a}: {pattern(client)!a}")


if __name__ == "__main__":
    main()
