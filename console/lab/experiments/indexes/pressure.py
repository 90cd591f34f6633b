"""The same writes to two tables with capacity to spare, of which one has a global index with less."""

from collections import Counter

from console.lab.experiments.indexes import orders
from console.lab.experiments.indexes.orders import GLOBAL, LOCAL
from console.lab.workloads.client import CallError, Client
from storeengine.errors import ProvisionExceededError
from storeengine.items.types import Document

MAX_WRITES = 50
MAX_ITEM_KB = 20
TABLE_UNITS = 2 * MAX_WRITES * MAX_ITEM_KB
"""One second of it covers every write and its entry in a local index, however fast they come."""
ACCEPTED = "accepted"


def tables(index_units: int) -> dict[str, Document]:
    """By the kind of their index."""
    strict = {
        "BillingMode": "PROVISIONED",
        "Tags": [{"Key": "ringside:throttling", "Value": "strict"}],
        **_provision(TABLE_UNITS),
    }
    return {
        LOCAL: orders.table(LocalSecondaryIndexes=[orders.index(LOCAL)], **strict),
        GLOBAL: orders.table(
            GlobalSecondaryIndexes=[orders.index(GLOBAL) | _provision(index_units)], **strict
        ),
    }


def write(client: Client, table: str, writes: int, item_kb: int) -> Counter[str]:
    """Counts ACCEPTED, and the store's reason for each refusal. Raises CallError."""
    outcomes: Counter[str] = Counter()
    for number in range(writes):
        # A customer for each, so that no key is hot.
        item = orders.order(f"customer-{number}", number, item_kb)
        try:
            client.send("PutItem", {"TableName": table, "Item": item})
            outcomes[ACCEPTED] += 1
        except CallError as error:
            if error.code != ProvisionExceededError.code:
                raise
            outcomes[error.body[ProvisionExceededError.reasons_member][0]["reason"]] += 1
    return outcomes


def _provision(write_units: int) -> Document:
    return {"ProvisionedThroughput": {"ReadCapacityUnits": 1, "WriteCapacityUnits": write_units}}
