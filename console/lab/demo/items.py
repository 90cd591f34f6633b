"""The shop's items, in DynamoDB's JSON. It is a single-table design:

PK             SK                  Item
PRODUCT#0007   DETAILS             a product
PRODUCT#0001   REVIEW#<id>         a review of it
CUSTOMER#0042  PROFILE             a customer
CUSTOMER#0042  CART                what they have picked
CUSTOMER#0042  ORDER#<date>#<id>   an order, so that a Query lists them by date

Only products have a Category, so the sparse index ByCategory lists them alone, by Price.
"""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from random import Random
from typing import Any

Item = dict[str, Any]

# Name, category, price in cents, weight in grams.
_GOODS = (
    ("boxing gloves", "gloves", 6490, 680),
    ("bag mitts", "gloves", 3250, 420),
    ("focus pads", "coaching", 4400, 590),
    ("hand wraps", "protection", 895, 110),
    ("headguard", "protection", 7900, 450),
    ("gum shield", "protection", 1420, 30),
    ("skipping rope", "conditioning", 1675, 190),
    ("speed ball", "bags", 5230, 370),
    ("heavy bag", "bags", 18900, 32000),
    ("round timer", "coaching", 3899, 840),
)
_COLOURS = ("red", "blue", "black", "white", "green", "gold")
_CITIES = ("Accra", "Auckland", "Havana", "Kraków", "Leeds", "Manila", "Montréal", "Osaka", "São Paulo")
_REMARKS = (
    "It arrived two days after I ordered it, well packed, with a note from the shop.",
    "I train three evenings a week, and have used it at every session since the spring.",
    "The colour is a little darker than in the photograph, which I do not mind.",
    "My coach had a look at the stitching, and has now ordered one for the club.",
    "The size guide is right, but measure twice, as a return takes about a week.",
    "It smelled of the factory at first, so leave it by an open window overnight.",
)
_STARS = (5, 4, 5, 3, 4, 5, 2, 4, 5, 1, 5, 4, 5)
_REVIEWS_EACH = 50

PRODUCTS = len(_GOODS) * len(_COLOURS)
REVIEWED_PRODUCTS = 2
CUSTOMERS = 90
FULL_STOCK = 200
CATEGORIES = sorted({category for _, category, _, _ in _GOODS})
CATEGORY_INDEX = "ByCategory"


def product_key(number: int) -> Item:
    return {"PK": {"S": f"PRODUCT#{number:04}"}, "SK": {"S": "DETAILS"}}


def customer_key(number: int, sort_key: str) -> Item:
    return {"PK": {"S": f"CUSTOMER#{number:04}"}, "SK": {"S": sort_key}}


def first_items(shop_id: str) -> Iterator[Item]:
    """Everything that the table starts with. The traffic only ever changes these items."""
    random = Random(0)
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    order_numbers = count(1001)
    for product in range(1, PRODUCTS + 1):
        yield _product(product, random, shop_id)
    for customer in range(1, CUSTOMERS + 1):
        yield _customer(customer, random, shop_id)
        yield cart(customer, random, shop_id)
        for _ in range(random.randint(0, 4)):
            placed_at = today - timedelta(seconds=random.randint(1, 90 * 24 * 3600))
            yield _order(customer, next(order_numbers), placed_at, random, shop_id)
    for number in range(REVIEWED_PRODUCTS * _REVIEWS_EACH):
        yield _review(1 + number % REVIEWED_PRODUCTS, 5001 + number, random, shop_id)


def cart(customer: int, random: Random, shop_id: str) -> Item:
    return {
        **customer_key(customer, "CART"),
        **_kind("cart", shop_id),
        **_lines(random, at_least=0),
        "UpdatedAt": _timestamp(datetime.now(UTC)),
    }


def _product(number: int, random: Random, shop_id: str) -> Item:
    name, category, price_cents, weight_g = _GOODS[number % len(_GOODS)]
    colour = _COLOURS[(number - 1) // len(_GOODS)]
    item = {
        **product_key(number),
        **_kind("product", shop_id),
        "Name": {"S": f"{colour.capitalize()} {name}"},
        "Category": {"S": category},
        "Price": _money(price_cents),
        "Stock": {"N": str(random.randint(20, FULL_STOCK))},
        "Views": {"N": "0"},
        "Tags": {"SS": [category, colour]},
        "Shipping": {"M": {"WeightGrams": {"N": str(weight_g)}, "Bulky": {"BOOL": weight_g > 5000}}},
        "Barcode": {"B": hashlib.sha256(f"{colour} {name}".encode()).digest()[:8]},
    }
    if category == "gloves":
        item["SizesOunces"] = {"NS": ["10", "12", "14", "16"]}
    return item


def _customer(number: int, random: Random, shop_id: str) -> Item:
    return {
        **customer_key(number, "PROFILE"),
        **_kind("customer", shop_id),
        "Name": {"S": f"Customer {number}"},
        "City": {"S": random.choice(_CITIES)},
        "Newsletter": {"BOOL": random.random() < 0.4},
        "Points": {"N": str(random.randint(0, 500))},
        "DeviceIds": {"BS": [random.randbytes(6) for _ in range(random.randint(1, 2))]},
    }


def _order(customer: int, number: int, placed_at: datetime, random: Random, shop_id: str) -> Item:
    shipped = random.random() < 0.85
    return {
        **customer_key(customer, f"ORDER#{placed_at:%Y-%m-%d}#{number}"),
        **_kind("order", shop_id),
        **_lines(random, at_least=1),
        "Status": {"S": "shipped" if shipped else "cancelled"},
        "PlacedAt": _timestamp(placed_at),
        "Tracking": {"S": f"RS{random.randrange(10**9):09}"} if shipped else {"NULL": True},
    }


def _review(product: int, number: int, random: Random, shop_id: str) -> Item:
    return {
        **product_key(product),
        "SK": {"S": f"REVIEW#{number}"},
        **_kind("review", shop_id),
        "Stars": {"N": str(_STARS[number % len(_STARS)])},
        "Text": {"S": " ".join(random.sample(_REMARKS, 4))},
    }


def _lines(random: Random, *, at_least: int) -> Item:
    lines, total_cents = [], 0
    for product in random.sample(range(1, PRODUCTS + 1), random.randint(at_least, 3)):
        quantity, price_cents = random.randint(1, 2), _GOODS[product % len(_GOODS)][2]
        total_cents += quantity * price_cents
        line = {"Product": product_key(product)["PK"], "Quantity": {"N": str(quantity)}}
        lines.append({"M": {**line, "Price": _money(price_cents)}})
    return {"Lines": {"L": lines}, "Total": _money(total_cents)}


def _kind(kind: str, shop_id: str) -> Item:
    return {"Type": {"S": kind}, "ShopId": {"S": shop_id}}


def _money(cents: int) -> Item:
    return {"N": str(Decimal(cents) / 100)}


def _timestamp(moment: datetime) -> Item:
    return {"S": f"{moment:%Y-%m-%dT%H:%M:%SZ}"}
