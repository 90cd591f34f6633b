"""A coffee shop's orders, stock and loyalty points."""

import json
import logging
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
        dynamodb.batch_write_item(RequestItems=puts)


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
        is_placed_already, _ = _failed_conditions(error)
        if not is_placed_already:
            return False
    try:
        sqs.send_message(QueueUrl=queue_url, MessageBody=json.dumps({**key, "cents": cents}))
    except ClientError:
        logging.exception("Could not announce order %s", order_id)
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
    orders = dynamodb.query(**query)["Items"]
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
    dynamodb.update_item(**add_points)


def _review_tier(customer: str) -> None:
    key = {"customer": customer}
    member = dynamodb.get_item(TableName="Members", Key=key).get("Item", {})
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
