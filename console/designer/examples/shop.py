from dataclasses import replace

from console.designer.examples.shorthand import samples
from console.designer.model.design import (
    Attribute,
    Design,
    Entity,
    IndexDesign,
    Key,
    Part,
    Pattern,
    TableDesign,
)

_CUSTOMER = Attribute("customer", size=12, distinct=200_000)
_ORDER = Attribute("order", size=12, distinct=1_500_000)
_PRODUCT = Attribute("product", size=10, distinct=20_000)
_ORDER_ATTRIBUTES = (
    _ORDER,
    _CUSTOMER,
    Attribute("placed", size=16),
    Attribute("status", size=7, distinct=4),
    Attribute("total", "N", 4),
    Attribute("address", size=140),
)
_ORDER_KEYS = {
    "PK": "ORDER#{order}",
    "SK": "ORDER",
    "GSI1PK": "CUSTOMER#{customer}",
    "GSI1SK": "ORDER#{placed}",
}

_ENTITIES = (
    Entity(
        "Customer",
        200_000,
        (_CUSTOMER, Attribute("name", size=18), Attribute("email", size=26), Attribute("address", size=140)),
        {"PK": "CUSTOMER#{customer}", "SK": "PROFILE"},
    ),
    Entity(
        "Product",
        20_000,
        (
            _PRODUCT,
            Attribute("category", size=8, distinct=120),
            Attribute("name", size=32),
            Attribute("price", "N", 4),
            Attribute("stock", "N", 3),
            Attribute("description", size=1700),
        ),
        {"PK": "PRODUCT#{product}", "SK": "PRODUCT", "GSI1PK": "CATEGORY#{category}", "GSI1SK": "{name}"},
    ),
    Entity("Order", 1_500_000, _ORDER_ATTRIBUTES, _ORDER_KEYS),
    Entity(
        "Open order",
        4000,
        (*_ORDER_ATTRIBUTES, Attribute("warehouse", size=6, distinct=12)),
        _ORDER_KEYS,
        variant_of="Order",
    ),
    Entity(
        "Order line",
        4_500_000,
        (_ORDER, _PRODUCT, Attribute("quantity", "N", 2), Attribute("price", "N", 4)),
        {"PK": "ORDER#{order}", "SK": "LINE#{product}"},
    ),
)

_SAMPLES = (
    *samples(
        "Customer",
        "customer name email address",
        ("c-101", "Customer 101", "c101@example.com", "1 First Street"),
        ("c-102", "Customer 102", "c102@example.com", "2 Second Street"),
    ),
    *samples(
        "Product",
        "product category name price stock description",
        ("p-11", "kitchen", "Cast iron pan", 34.5, 120, "Seasoned, 26 cm, with a pouring lip."),
        ("p-12", "kitchen", "Bread knife", 19, 45, "A serrated blade with a beech handle."),
        ("p-21", "garden", "Watering can", 22.75, 8, "Galvanised steel. Holds nine litres."),
    ),
    *samples(
        "Order",
        "order customer placed status total address",
        ("o-5001", "c-101", "2026-03-02T09:15", "shipped", 72.5, "4 Tanner Row, York"),
        ("o-5002", "c-102", "2026-03-04T18:40", "shipped", 22.75, "18 Quay Street, Galway"),
    ),
    *samples(
        "Open order",
        "order customer placed status total address warehouse",
        ("o-5003", "c-101", "2026-03-09T12:05", "paid", 45.5, "4 Tanner Row, York", "leeds"),
        ("o-5004", "c-102", "2026-03-09T13:30", "paid", 19, "18 Quay Street, Galway", "leeds"),
    ),
    *samples(
        "Order line",
        "order product quantity price",
        ("o-5001", "p-11", 1, 34.5),
        ("o-5001", "p-12", 2, 19),
        ("o-5002", "p-21", 1, 22.75),
        ("o-5003", "p-21", 2, 22.75),
        ("o-5004", "p-12", 1, 19),
    ),
)

_TABLE = TableDesign(
    "single-table-shop",
    Key("PK"),
    Key("SK"),
    (
        IndexDesign("GSI1", "global", (Key("GSI1PK"),), (Key("GSI1SK"),)),
        IndexDesign("to-pack", "global", (Key("warehouse"),), (Key("placed"),), "INCLUDE", ("address",)),
    ),
    _ENTITIES,
    _SAMPLES,
)

_PATTERNS = (
    Pattern("Show a customer", operation="GetItem", rate=40, items=(Part("Customer"),)),
    Pattern("Show a product", operation="GetItem", rate=300, items=(Part("Product"),)),
    Pattern(
        "Browse a category",
        rate=120,
        items=(Part("Product", 24),),
        index="GSI1",
        key_condition='GSI1PK = "CATEGORY#{category}"',
        limit=24,
        attributes=("product", "name", "price"),
    ),
    Pattern(
        "Price a basket",
        operation="BatchGetItem",
        rate=25,
        items=(Part("Product", 3),),
        consistent=True,
        attributes=("product", "price", "stock"),
    ),
    Pattern(
        "List a customer's orders",
        rate=15,
        items=(Part("Order", 8),),
        index="GSI1",
        key_condition='GSI1PK = "CUSTOMER#{customer}" AND begins_with(GSI1SK, "ORDER#")',
        descending=True,
        attributes=("order", "placed", "status", "total"),
    ),
    Pattern(
        "Show an order with its lines",
        rate=20,
        items=(Part("Order"), Part("Order line", 3)),
        key_condition='PK = "ORDER#{order}"',
        consistent=True,
    ),
    Pattern(
        "Place an order",
        operation="TransactWriteItems",
        rate=5,
        items=(Part("Open order"), Part("Order line", 3), Part("Product", 3, "update")),
        attributes=("stock",),
        parameters={"stock": "7"},
    ),
    Pattern(
        "List orders to pack",
        rate=1,
        items=(Part("Open order", 50),),
        index="to-pack",
        key_condition="warehouse = {warehouse}",
        limit=50,
        attributes=("PK", "placed", "address"),
    ),
    Pattern(
        "Ship an order",
        operation="UpdateItem",
        rate=5,
        items=(Part("Open order"),),
        attributes=("status",),
        removes=("warehouse",),
        parameters={"status": "shipped"},
    ),
)

DESIGN = Design(
    name="Single-table shop",
    description="Customers, products and orders in one table, with an overloaded index and a sparse one.",
    tables=(_TABLE,),
    patterns=tuple(replace(pattern, table=_TABLE.name) for pattern in _PATTERNS),
)
