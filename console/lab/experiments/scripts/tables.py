import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def key_schema(*names: str) -> list[dict[str, str]]:
    return [{"AttributeName": name, "KeyType": "RANGE" if at else "HASH"} for at, name in enumerate(names)]


@contextmanager
def table(db: Any, types: dict[str, str], **members: Any) -> Iterator[str]:
    """The first two attributes of `types` are its key."""
    name = f"experiment-{secrets.token_hex(4)}"
    db.create_table(
        TableName=name,
        KeySchema=key_schema(*types)[:2],
        AttributeDefinitions=[{"AttributeName": one, "AttributeType": types[one]} for one in types],
        BillingMode="PROVISIONED" if "ProvisionedThroughput" in members else "PAY_PER_REQUEST",
        **members,
    )
    try:
        db.get_waiter("table_exists").wait(TableName=name, WaiterConfig={"Delay": 1})
        yield name
    finally:
        db.delete_table(TableName=name)
