"""What the shop's staff do. Their screens were written in a hurry, which gives the Traffic page work."""

from random import Random
from typing import Any

from console.lab.demo import items
from console.lab.demo.models import TABLE_NAME


class Staff:
    def __init__(self, dynamodb: Any, random: Random) -> None:
        self._dynamodb = dynamodb
        self._random = random

    def visit(self) -> None:
        weights = {self._list_refunds: 5, self._read_complaints: 3, self._look_up_customer: 2}
        self._random.choices(list(weights), list(weights.values()))[0]()

    def _list_refunds(self) -> None:
        """An index on Status would serve this. It reads one page, however large a user makes the table."""
        self._dynamodb.scan(
            TableName=TABLE_NAME,
            FilterExpression="#status = :cancelled",
            ExpressionAttributeNames={"#status": "Status"},
            ExpressionAttributeValues={":cancelled": {"S": "cancelled"}},
        )

    def _read_complaints(self) -> None:
        product = items.product_key(self._random.randint(1, items.REVIEWED_PRODUCTS))["PK"]
        self._dynamodb.query(
            TableName=TABLE_NAME,
            KeyConditionExpression="PK = :product AND begins_with(SK, :reviews)",
            FilterExpression="Stars = :worst",
            ExpressionAttributeValues={
                ":product": product,
                ":reviews": {"S": "REVIEW#"},
                ":worst": {"N": "1"},
            },
        )

    def _look_up_customer(self) -> None:
        key = items.customer_key(self._random.randint(1, items.CUSTOMERS), "PROFILE")
        self._dynamodb.execute_statement(
            Statement='SELECT "Name", City, Points FROM Shop WHERE PK = ? AND SK = ?',
            Parameters=[key["PK"], key["SK"]],
        )
