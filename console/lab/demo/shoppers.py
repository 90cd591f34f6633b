"""What the shop's visitors do.

Every write requires that its item exists and carries this shop's id. So the table never grows, and a request
that is still on its way when someone replaces the table cannot write to the new one.
"""

from random import Random
from typing import Any

from console.lab.demo import items
from console.lab.demo.models import TABLE_NAME

_OURS = "ShopId = :shop"
_LOW_STOCK = 10
_COMPARED_PRODUCTS = 6
_VOUCHER_POINTS = 250


class Shoppers:
    def __init__(self, dynamodb: Any, shop_id: str, random: Random) -> None:
        self._dynamodb = dynamodb
        self._shop_id = shop_id
        self._random = random

    def visit(self) -> None:
        """Do one thing, which is nearly always one request."""
        weights = {
            self._view_product: 27,
            self._browse_category: 8,
            self._compare_products: 3,
            self._open_cart: 13,
            self._open_checkout: 5,
            self._list_orders: 18,
            self._count_view: 9,
            self._change_cart: 9,
            self._sell_product: 3,
            self._award_points: 4,
            self._buy_voucher: 1,
        }
        self._random.choices(list(weights), list(weights.values()))[0]()

    def _view_product(self) -> None:
        self._dynamodb.get_item(TableName=TABLE_NAME, Key=self._product_key())

    def _browse_category(self) -> None:
        self._dynamodb.query(
            TableName=TABLE_NAME,
            IndexName=items.CATEGORY_INDEX,
            KeyConditionExpression="Category = :category",
            ExpressionAttributeValues={":category": {"S": self._random.choice(items.CATEGORIES)}},
        )

    def _compare_products(self) -> None:
        """The index lacks Shipping, so it gets each product in a loop, where one batch would do."""
        dearest = self._dynamodb.query(
            TableName=TABLE_NAME,
            IndexName=items.CATEGORY_INDEX,
            KeyConditionExpression="Category = :category",
            ExpressionAttributeValues={":category": {"S": self._random.choice(items.CATEGORIES)}},
            ScanIndexForward=False,
            Limit=_COMPARED_PRODUCTS,
        )
        for product in dearest["Items"]:
            key = {name: product[name] for name in ("PK", "SK")}
            self._dynamodb.get_item(TableName=TABLE_NAME, Key=key, ProjectionExpression="Shipping, Tags")

    def _open_checkout(self) -> None:
        customer = self._customer()
        keys = [items.customer_key(customer, sort_key) for sort_key in ("PROFILE", "CART")]
        request = {TABLE_NAME: {"Keys": keys}}
        if left := self._dynamodb.batch_get_item(RequestItems=request)["UnprocessedKeys"]:
            self._dynamodb.batch_get_item(RequestItems=left)

    def _open_cart(self) -> None:
        key = items.customer_key(self._customer(), "CART")
        self._dynamodb.get_item(TableName=TABLE_NAME, Key=key, ConsistentRead=True)

    def _list_orders(self) -> None:
        key = items.customer_key(self._customer(), "ORDER#")
        self._dynamodb.query(
            TableName=TABLE_NAME,
            KeyConditionExpression="PK = :customer AND begins_with(SK, :orders)",
            ExpressionAttributeValues={":customer": key["PK"], ":orders": key["SK"]},
            ScanIndexForward=False,
            Limit=10,
        )

    def _count_view(self) -> None:
        self._add(self._product_key(), "Views", 1)

    def _change_cart(self) -> None:
        self._dynamodb.put_item(
            TableName=TABLE_NAME,
            Item=items.cart(self._customer(), self._random, self._shop_id),
            ConditionExpression=_OURS,
            ExpressionAttributeValues={":shop": {"S": self._shop_id}},
        )

    def _sell_product(self) -> None:
        key = self._product_key()
        if self._add(key, "Stock", -1) < _LOW_STOCK:
            self._add(key, "Stock", items.FULL_STOCK - _LOW_STOCK)

    def _award_points(self) -> None:
        self._add(items.customer_key(self._customer(), "PROFILE"), "Points", self._random.randint(1, 20))

    def _buy_voucher(self) -> None:
        """Its condition fails for a customer who has too few points."""
        self._dynamodb.update_item(
            TableName=TABLE_NAME,
            Key=items.customer_key(self._customer(), "PROFILE"),
            UpdateExpression="SET Points = Points - :price",
            ConditionExpression=f"{_OURS} AND Points >= :price",
            ExpressionAttributeValues={":price": {"N": str(_VOUCHER_POINTS)}, ":shop": {"S": self._shop_id}},
        )

    def _add(self, key: items.Item, counter: str, amount: int) -> float:
        reply = self._dynamodb.update_item(
            TableName=TABLE_NAME,
            Key=key,
            UpdateExpression="ADD #counter :amount",
            ConditionExpression=_OURS,
            ExpressionAttributeNames={"#counter": counter},
            ExpressionAttributeValues={":amount": {"N": str(amount)}, ":shop": {"S": self._shop_id}},
            ReturnValues="UPDATED_NEW",
        )
        return float(reply["Attributes"][counter]["N"])

    def _product_key(self) -> items.Item:
        # A few products draw most of the attention, as in a real shop.
        return items.product_key(1 + int(self._random.random() ** 2 * items.PRODUCTS))

    def _customer(self) -> int:
        return self._random.randint(1, items.CUSTOMERS)
