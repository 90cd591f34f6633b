"""Makes the shop table, once in a cluster's life."""

import logging
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from console.access.accounts import own_client
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.models import Node
from console.lab.demo import carts, items, switch
from console.lab.demo.models import RECOVERY, TABLE_NAME, Demo
from console.lab.demo.tasks import make_cart_conflict

logger = logging.getLogger(__name__)

_BATCH_ITEMS = 25
_ATTEMPTS = 3
_KEY_TYPES = {"PK": "S", "SK": "S", "Category": "S", "Price": "N"}


def install() -> None:
    """Make and fill the table and start the traffic, unless that was done before or the name is taken.

    A cluster is of use without its demo, so a failure is only logged. The next call carries on from there.
    """
    unfilled = Demo.with_table().filter(filled=False).first()
    if unfilled is None and (Demo.objects.exists() or CatalogEntry.objects.filter(name=TABLE_NAME).exists()):
        return
    dynamodb = own_client.connect(own_client.access_key(), "demo-setup", attempts=_ATTEMPTS)
    try:
        demo = unfilled or Demo.objects.create(table_uuid=_create_table(dynamodb))
        if _fill(dynamodb, demo.shop_id):
            Demo.objects.update(filled=True)
            switch.set_running(True)
            # Writing with a context takes the engine, which the worker has and this process has not.
            if carts_uuid := carts.create(dynamodb, Node.objects.count()):
                make_cart_conflict.send(carts_uuid)
        else:
            logger.warning("The demo table is not full yet. The next start will fill it.")
    except (BotoCoreError, ClientError) as error:
        logger.warning("The demo table is not ready: %s", error)
    finally:
        dynamodb.close()


def _create_table(dynamodb: Any) -> str:
    reply = dynamodb.create_table(
        TableName=TABLE_NAME,
        KeySchema=_key_schema("PK", "SK"),
        AttributeDefinitions=[
            {"AttributeName": name, "AttributeType": kind} for name, kind in _KEY_TYPES.items()
        ],
        GlobalSecondaryIndexes=[
            {
                "IndexName": items.CATEGORY_INDEX,
                "KeySchema": _key_schema("Category", "Price"),
                "Projection": {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["Name", "Stock"]},
            }
        ],
        StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"},
        BillingMode="PAY_PER_REQUEST",
    )
    return str(reply["TableDescription"]["TableId"])


def _key_schema(partition: str, sort: str) -> list[dict[str, str]]:
    return [{"AttributeName": partition, "KeyType": "HASH"}, {"AttributeName": sort, "KeyType": "RANGE"}]


def _fill(dynamodb: Any, shop_id: str) -> bool:
    dynamodb.get_waiter("table_exists").wait(
        TableName=TABLE_NAME, WaiterConfig={"Delay": 0.1, "MaxAttempts": 100}
    )
    dynamodb.update_continuous_backups(TableName=TABLE_NAME, PointInTimeRecoverySpecification=RECOVERY)
    left = [{"PutRequest": {"Item": item}} for item in items.first_items(shop_id)]
    for _ in range(_ATTEMPTS):
        batches, left = (
            [left[start : start + _BATCH_ITEMS] for start in range(0, len(left), _BATCH_ITEMS)],
            [],
        )
        for batch in batches:
            reply = dynamodb.batch_write_item(RequestItems={TABLE_NAME: batch})
            left += reply["UnprocessedItems"].get(TABLE_NAME, [])
    return not left
