"""Files of items, for tests and benchmarks."""

import io
import json

from console.data.transfers.formats.reading import open_items
from console.data.transfers.formats.rows import ReadOptions
from storeengine.items.schema import KeyAttribute, KeySchema, TableDefinition
from storeengine.items.values import parse_item

TABLE = TableDefinition("things", KeySchema(KeyAttribute("id", "S")))


def reader(data, table=TABLE, **options):
    return open_items(
        io.BytesIO(data.encode() if isinstance(data, str) else data), table, ReadOptions(**options)
    )


def read(data, table=TABLE, **options):
    """The items of a file in which no row is refused."""
    rows = list(reader(data, table, **options))
    assert [row for row in rows if row.item is None] == []
    return [parse_item(row.item) for row in rows]


def order(number):
    return {
        "id": {"S": f"order-{number:07}"},
        "customer": {"S": f"customer-{number * 7919 % 10007}"},
        "total": {"N": f"{number % 997}.25"},
        "paid": {"BOOL": number % 3 > 0},
    }


def order_lines(count):
    return "".join(json.dumps({"Item": order(number)}) + "\n" for number in range(count))
