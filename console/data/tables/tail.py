"""Reading all the shards of a table's stream as one.

A cursor is every open shard's iterator, compressed and signed. The server keeps nothing between reads.
"""

import asyncio
import heapq
from collections import Counter
from functools import partial
from itertools import islice

from django.core import signing

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.tables import directory
from storeengine.errors import ValidationError
from storeengine.items.types import Document

STARTS = {"latest": "LATEST", "oldest": "TRIM_HORIZON"}
MAX_PAGE_BYTES = 1024 * 1024


def open_cursor(table_name: str, start: str) -> str:
    arn = directory.describe(table_name).get("LatestStreamArn")
    if arn is None:
        raise ValidationError(f"The table {table_name} has no stream.")
    return _cursor(table_name, arn, runtime.run(partial(_open_shards, arn, STARTS[start])))


def read(table_name: str, cursor: str, limit: int) -> Document:
    """The next `records`, the `cursor` after them, and whether `more` are waiting."""
    try:
        arn, iterators = signing.loads(cursor, salt=_salt(table_name))
    except signing.BadSignature:
        raise ValidationError("The cursor is damaged, or belongs to another table.") from None
    records, following, more = runtime.run(partial(_read_shards, arn, iterators, limit))
    next_cursor = _cursor(table_name, arn, following) if following else None
    return {"records": records, "cursor": next_cursor, "more": more}


async def _open_shards(arn: str, kind: str, cluster: ClusterClient) -> dict[str, str]:
    stream = (await cluster.operations.call("DescribeStream", {"StreamArn": arn}))["StreamDescription"]
    shards = [shard["ShardId"] for shard in stream["Shards"]]
    found = await asyncio.gather(
        *(_iterator(cluster, arn, shard, ShardIteratorType=kind) for shard in shards)
    )
    return dict(zip(shards, found, strict=True))


async def _read_shards(
    arn: str, iterators: dict[str, str], limit: int, cluster: ClusterClient
) -> tuple[list[Document], dict[str, str], bool]:
    requests = ({"ShardIterator": iterator, "Limit": limit} for iterator in iterators.values())
    replies = await asyncio.gather(*(cluster.operations.call("GetRecords", request) for request in requests))
    pages = dict(zip(iterators, replies, strict=True))
    taken = _oldest(pages, limit)
    counts = Counter(shard for shard, _ in taken)
    following, more = {}, len(taken) == limit
    for shard, page in pages.items():
        if left := page["Records"][counts[shard] :]:
            more = True
            number = left[0]["dynamodb"]["SequenceNumber"]
            following[shard] = await _iterator(
                cluster, arn, shard, ShardIteratorType="AT_SEQUENCE_NUMBER", SequenceNumber=number
            )
        elif iterator := page.get("NextShardIterator"):
            following[shard] = iterator
    return [record for _, record in taken], following, more


def _oldest(pages: dict[str, Document], limit: int) -> list[tuple[str, Document]]:
    """Merges rather than sorts: clocks differ, and a shard's own order must hold whatever they say."""
    merged = heapq.merge(
        *([(shard, record) for record in page["Records"]] for shard, page in pages.items()),
        key=lambda entry: entry[1]["dynamodb"]["ApproximateCreationDateTime"],
    )
    taken, size = [], 0
    for shard, record in islice(merged, limit):
        taken.append((shard, record))
        size += record["dynamodb"]["SizeBytes"]
        if size >= MAX_PAGE_BYTES:
            break
    return taken


async def _iterator(cluster: ClusterClient, arn: str, shard: str, **position: str) -> str:
    reply = await cluster.operations.call(
        "GetShardIterator", {"StreamArn": arn, "ShardId": shard, **position}
    )
    return str(reply["ShardIterator"])


def _cursor(table_name: str, arn: str, iterators: dict[str, str]) -> str:
    return signing.dumps([arn, iterators], salt=_salt(table_name), compress=True)


def _salt(table_name: str) -> str:
    return f"stream cursor {table_name}"
