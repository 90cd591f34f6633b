"""Keeping the writes that lost."""

from collections.abc import Sequence
from hashlib import blake2b

import orjson

from console.data.regions.models import LostWrite
from storeengine.items.keys import key_value
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.operations.global_tables.losses import Loss
from storeengine.operations.storage.stamps import Write, membership_of


def keep(table: Table, losses: Sequence[Loss]) -> None:
    """Those that it has already are passed over."""
    LostWrite.everywhere.bulk_create((_row(table, *loss) for loss in losses), ignore_conflicts=True)


def _row(table: Table, loser: Write, winner: Write) -> LostWrite:
    parts = zip(table.definition.keys.attributes, (loser.key.partition, loser.key.sort), strict=False)
    key = orjson.dumps({attribute.name: key_value(attribute.type, part) for attribute, part in parts})
    return LostWrite(
        sandbox=table.sandbox,
        group=membership_of(table).group,
        table_name=table.name,
        item_id=blake2b(key, digest_size=16).digest(),
        key=key.decode(),
        region=loser.stamp.region,
        at_us=loser.stamp.at_us,
        request=loser.stamp.request,
        item=_text(loser.item),
        winner_region=winner.stamp.region,
        winner_at_us=winner.stamp.at_us,
        winner_request=winner.stamp.request,
        winner_item=_text(winner.item),
    )


def _text(item: bytes | None) -> str | None:
    return None if item is None else orjson.dumps(StoredItem(item).decode()).decode()
