"""A coffee shop's orders, stock and loyalty points."""

import json
import time
from datetime import UTC, datetime
from typing import Any

import boto3
from boto3.dynamodb.conditions import Key
from botocore.exceptions import ClientError

Item = dict[str, Any]

GOLD_POINTS = 100

dynamodb = boto3.resource("dynamodb").meta.client
sqs = boto3.client("sqs")
queue_url = sqs.create_queue(QueueName="order-events")["QueueUrl"]


def import_catalogue(products: list[Item]) -> None:
    for start in range(0, len(products), 25):
        puts = {"Products": [{"PutRequest": {"Item": product}} for product in products[start : start + 25]]}
        # A batch can succeed in part. What is left comes back, to be sent again.
        pause_s = 0.02
        while puts := dynamodb.batch_write_item(RequestItems=puts)["UnprocessedItems"]:
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, 1)


def place_order(customer: str, order_id: str, sku: str, quantity: int, cents: int) -> bool:
    """False if the product is sold out. After an error, the checkout calls again with the same id."""
    key = {"customer": customer, "order_id": order_id}
    save_order = {
        "TableName": "Orders",
        "Item": {**key, "sku": sku, "quantity": quantity, "cents": cents, "placed_at": _now()},
        "ConditionExpression": "attribute_not_exists(order_id)",
    }
    take_stock = {
        "TableName": "Products",
        "Key": {"sku": sku},
        "UpdateExpression": "SET stock = stock - :quantity",
        "ConditionExpression": "stock >= :quantity",
        "ExpressionAttributeValues": {":quantity": quantity},
    }
    try:
        dynamodb.transact_write_items(TransactItems=[{"Put": save_order}, {"Update": take_stock}])
    except dynamodb.exceptions.TransactionCanceledException as error:
        is_placed_already, is_sold_out = _failed_conditions(error)
        # A conflict or a throttle cancels a transaction too, and says nothing of the stock.
        if not (is_placed_already or is_sold_out):
            raise
        if not is_placed_already:
            return False
    # If this fails, the checkout must hear of it. Its next call sends the message.
    sqs.send_message(QueueUrl=queue_url, MessageBody=json.dumps({**key, "cents": cents}))
    return True


def handle_waiting_events() -> None:
    """Runs every minute. A message that it does not get to stays in the queue for the next time."""
    while messages := sqs.receive_message(QueueUrl=queue_url, MaxNumberOfMessages=10).get("Messages"):
        for message in messages:
            order = json.loads(message["Body"])
            _award_points(order)
            _review_tier(order["customer"])
            sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])


def write_statement(customer: str) -> None:
    query = {
        "TableName": "Orders",
        "KeyConditionExpression": Key("customer").eq(customer),
        "ConsistentRead": True,
    }
    # A page can end anywhere. The paginator goes on until there is no LastEvaluatedKey.
    orders = [order for page in dynamodb.get_paginator("query").paginate(**query) for order in page["Items"]]
    dynamodb.update_item(
        TableName="Members",
        Key={"customer": customer},
        UpdateExpression="SET spent_cents = :cents, statement_at = :now",
        ExpressionAttributeValues={":cents": sum(order["cents"] for order in orders), ":now": _now()},
    )


def order_history(customer: str) -> list[Item]:
    """Newest first. It is only shown, so it may be a moment behind."""
    pages = dynamodb.get_paginator("query").paginate(
        TableName="Orders",
        IndexName="ByDate",
        KeyConditionExpression=Key("customer").eq(customer),
        ScanIndexForward=False,
    )
    return [order for page in pages for order in page["Items"]]


def _award_points(order: Item) -> None:
    add_points = {
        "TableName": "Members",
        "Key": {"customer": order["customer"]},
        "UpdateExpression": "ADD points :points",
        "ExpressionAttributeValues": {":points": order["cents"] // 100},
    }
    # A request or a message can come twice. The mark and the points are written together, and only once.
    mark_order = {
        "TableName": "Orders",
        "Key": {"customer": order["customer"], "order_id": order["order_id"]},
        "UpdateExpression": "SET rewarded_at = :now",
        "ConditionExpression": "attribute_not_exists(rewarded_at)",
        "ExpressionAttributeValues": {":now": _now()},
    }
    try:
        dynamodb.transact_write_items(TransactItems=[{"Update": mark_order}, {"Update": add_points}])
    except dynamodb.exceptions.TransactionCanceledException as error:
        is_rewarded_already, _ = _failed_conditions(error)
        if not is_rewarded_already:
            raise


def _review_tier(customer: str) -> None:
    key = {"customer": customer}
    # Only a consistent read is sure to show the points that were just added.
    member = dynamodb.get_item(TableName="Members", Key=key, ConsistentRead=True).get("Item", {})
    if member.get("points", 0) >= GOLD_POINTS:
        dynamodb.update_item(
            TableName="Members",
            Key=key,
            UpdateExpression="SET tier = :tier",
            ExpressionAttributeValues={":tier": "gold"},
        )


def _failed_conditions(error: ClientError) -> list[bool]:
    """For each action of a cancelled transaction, whether its condition was false."""
    return [reason["Code"] == "ConditionalCheckFailed" for reason in error.response["CancellationReasons"]]


def _now() -> str:
    return datetime.now(UTC).isoformat()
