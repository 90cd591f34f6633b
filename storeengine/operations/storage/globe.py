"""What the replicas of a global table know of the world between them."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from msgspec.structs import replace

from storeengine.authors import UNKNOWN, Author
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Peer, Table
from storeengine.nodes.records import RowId, SequencedRow, Writes
from storeengine.operations.storage import stamps
from storeengine.operations.storage.history_rows import Note
from storeengine.operations.storage.stamps import Parts, Pointer, Write
from storeengine.operations.storage.store import Written
from storeengine.traces import Trace


@dataclass(frozen=True, slots=True)
class Globe:
    table_with_id: Callable[[int], Table | None] = lambda _: None
    """From a cache that may be old."""
    delay_s: Callable[[Table, Table], float] = lambda _source, _target: 0.0
    """How long faults hold back what one replica sends to another. It is infinite if nothing gets through."""
    clock: Callable[[], float] = time.time
    skew_s: Callable[[str], float] = lambda _: 0.0
    """How far a Region's clock is ahead. Only simulations have one that is."""
    on_applied: Callable[[Table, ItemKey, Written], None] = lambda *_: None
    """Is told once of each write that a replica takes from another Region."""
    home_region: str = "home"

    def now_us(self, region: str) -> int:
        return int((self.clock() + self.skew_s(region)) * 1e6)

    def reached(self, source: Table, peer: Peer) -> Table | None:
        """The peer's table, if what the source sends gets there."""
        target = self.table_with_id(peer.table_id)
        is_there = target is not None and target.is_serving and target.definition.membership is not None
        return target if target and is_there and self.delay_s(source, target) < math.inf else None

    def stamped(
        self,
        table: Table,
        key: ItemKey,
        written: Written,
        stamp: bytes | None,
        floor: bytes | None,
        *,
        by_expiry: bool,
        trace: Trace | None = None,
        author: Author = UNKNOWN,
    ) -> Write:
        """A write of this Region, from the values of the item's stamp and its range's floor."""
        now_us = None if by_expiry else self.now_us(table.region)
        request = trace.id.decode() if trace else ""
        old, new, gone = stamps.stamp_in(stamp), written.new, None if written.new else key
        made = stamps.next_stamp(table, old, stamps.floor_in(floor), now_us, request, gone)
        if trace and trace.stamped is not None:
            trace.stamped[table.id, key] = old, made
        return Write(key, new.encoded if new else None, made, by_expiry, author)

    def noted(self, target: Table, write: Write) -> Note:
        """For the history of a replica that takes the write now."""
        author = write.author
        if write.stamp.region != target.region:
            author = replace(author, region=write.stamp.region or self.home_region)
        return Note(self.now_us(target.region), author)

    def sending(
        self,
        table: Table,
        row: RowId,
        old: bytes | None,
        write: Write,
        number: int,
        but: Collection[int] = (),
        held_s: float = 0.0,
    ) -> Writes:
        """What stamps an item, and sends its write to every peer `but` those with these table ids.

        `old` is the item that it replaces, and `number` is its place in the log entry.
        """
        writes: Writes = {stamps.stamp_row(table, row): stamps.encode(write.stamp)}
        outboxes = [
            SequencedRow(table.part_id(peer.serial), number.to_bytes(2))
            for peer in stamps.membership_of(table).peers
            if peer.state != "parted" and peer.table_id not in but
        ]
        if outboxes:
            key = stamps.timed(stamps.item_id(row), write.stamp.at_us)
            size_bytes = len(old or b"") + len(write.item or b"")
            pointer = Pointer(key, write.stamp.at_us, self.clock(), size_bytes, held_s)
            writes[RowId(Parts.of(table).journal, key)] = stamps.encode(write)
            writes |= dict.fromkeys(outboxes, stamps.encode(pointer))
        return writes
