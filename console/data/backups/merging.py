"""Reading a global table at a cut as its Regions will have it once they have heard from each other.

Every acknowledged write is in its own Region's replica, unless one with a higher stamp has replaced it. So
the highest stamp of each item is all that is needed, and nothing has to wait for a Region that is cut off.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import blake2b

from console.cluster.client.parts import ClusterClient
from console.data.backups.reading import Patience, pieces
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import all_of
from storeengine.leader.cuts.service import Cut
from storeengine.nodes.records import Span
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage import stamps
from storeengine.operations.storage.rows import row_id


def merged_pieces(patiently: Patience, members: Sequence[Table], cut: Cut) -> Iterator[dict[ItemKey, bytes]]:
    """Each item once. `members` are all of one table, oldest first, as only that is sure to be filled."""
    disputed = _disputed(patiently, members, cut)
    for member in members if disputed else members[:1]:
        for items in _keyed_pieces(patiently, member, cut):
            won = {
                key: value
                for key, value in items.items()
                if member
                is (
                    patiently(partial(_winner, members, cut, key)) if _bucket(key) in disputed else members[0]
                )
            }
            if won:
                yield won


def overruled(
    patiently: Patience, members: Sequence[Table], cut: Cut, member: Table
) -> Iterator[tuple[ItemKey, bytes | None]]:
    """The items that one member has otherwise than `merged_pieces`, with its own values. Some come twice."""
    disputed = _disputed(patiently, members, cut)
    for holder in members if disputed else ():
        for items in _keyed_pieces(patiently, holder, cut):
            for key in (key for key in items if _bucket(key) in disputed):
                winner = patiently(partial(_winner, members, cut, key))
                own, won = (patiently(partial(_value, one, cut, key)) for one in (member, winner))
                if own != won:
                    yield key, own


def _disputed(patiently: Patience, members: Sequence[Table], cut: Cut) -> set[bytes]:
    """Stamps are read one by one, so checksums first find the few buckets of keys in which members differ."""
    first, *others = (_checksums(patiently, member, cut) for member in members)
    return {bucket for other in others for bucket in first | other if first[bucket] != other[bucket]}


async def _value(table: Table, cut: Cut, key: ItemKey, cluster: ClusterClient) -> bytes | None:
    row = row_id(table, None, key)
    span = Span.piece(table.id, row.key, row.key + b"\0")
    found, _ = await cluster.cuts.read(cut, cluster.coordinator.range_of(row.key), span)
    return found.get(row.key)


def _keyed_pieces(patiently: Patience, table: Table, cut: Cut) -> Iterator[dict[ItemKey, bytes]]:
    for values in pieces(patiently, table, cut):
        yield {key_of_item(table.definition.keys, StoredItem(value).decode()): value for value in values}


def _bucket(key: ItemKey) -> bytes:
    return blake2b(key.partition + (key.sort or b""), digest_size=2).digest()


def _checksums(patiently: Patience, table: Table, cut: Cut) -> Counter[bytes]:
    sums: Counter[bytes] = Counter()
    for items in _keyed_pieces(patiently, table, cut):
        for key, value in items.items():
            sums[_bucket(key)] += int.from_bytes(blake2b(value, digest_size=16).digest())
    return sums


async def _winner(members: Sequence[Table], cut: Cut, key: ItemKey, cluster: ClusterClient) -> Table:
    """The first member with the highest stamp, which may be a tombstone."""

    async def rank_in(table: Table) -> tuple[int, str]:
        row = stamps.stamp_row(table, row_id(table, None, key))
        found, _ = await cluster.cuts.read(cut, cluster.coordinator.range_of(row.key), Span(*row), table.id)
        return (stamps.decode(found[row.key], stamps.Stamp) if found else stamps.UNSTAMPED).rank

    ranks = await all_of(map(rank_in, members))
    return members[ranks.index(max(ranks))]
