"""The calls of sql/functions/9_damage.sql and 9_salvage.sql."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from storeengine.nodes.arrays import columns
from storeengine.nodes.calls import Lane, Records, SingleCall, VoidCall
from storeengine.nodes.records import Harm, RowId
from storeengine.nodes.versioned_calls import Absorb, RowsReply

WHOLE_RANGE_TIMEOUT_S = 3600.0
GAP_KEY = b""
"""That of the damaged row which stands for the rows that a shelf has lost with a page."""


def whole_range_deadline() -> float:
    """For a call that reads all that a node has of a range, or more. The failure detector cuts it short."""
    return asyncio.get_running_loop().time() + WHOLE_RANGE_TIMEOUT_S


@dataclass(frozen=True)
class NoteHarm(VoidCall):
    """Make damage show in the node's probes. Without a range, for all of them."""

    function = "note_harm"
    lane = Lane.VOTE

    range_id: int | None
    harm: Harm

    def _arguments(self) -> Sequence[Any]:
        return self.range_id, int(self.harm)


@dataclass(frozen=True)
class Verify(SingleCall[Counter[tuple[int, str]]]):
    """Check a range's checksums and totals, and set its harm by that. Counts rows by table and damage."""

    function = "verify"
    lane = Lane.REPAIR

    range_id: int
    was_compared: bool = False

    def _reply(self, records: Records) -> Counter[tuple[int, str]]:
        failures: Counter[tuple[int, str]] = Counter()
        for table_id, damage, count in records:
            failures[table_id, damage] += count
        return failures


@dataclass(frozen=True)
class DamagedVersions(SingleCall[dict[RowId, bool]]):
    """The rows of leaderless tables in a range that fail their checksums, and whether each key is whole."""

    function = "damaged_versions"
    lane = Lane.REPAIR

    range_id: int

    def _reply(self, records: Records) -> dict[RowId, bool]:
        return {RowId(table_id, key): is_true_key for table_id, key, is_true_key in records}


@dataclass(frozen=True)
class MendShelf(SingleCall[RowsReply]):
    """Put good copies in the place of the damaged rows of some keys."""

    function = "mend_shelf"
    lane = Lane.REPAIR

    keys: Sequence[bytes]
    copies: Absorb

    def _arguments(self) -> Sequence[Any]:
        return *columns("b", zip(self.keys)), *Absorb.arguments([self.copies])

    def _reply(self, records: Records) -> RowsReply:
        return next(Absorb.replies([self.copies], records))


class Salvaged(StrEnum):
    MARKED = "marked"
    """The replicas now say what they are about to lose. Another call does the rest."""
    LATER = "later"
    """Rows whose large values are lost have been deleted. Their pages can go once no snapshot sees them."""
    DONE = "done"
    FORBIDDEN = "forbidden"
    """The node's user may not give up pages."""


@dataclass(frozen=True)
class Salvage(SingleCall[Salvaged]):
    """Give up the node's unreadable pages."""

    function = "salvage"
    lane = Lane.REPAIR

    def _reply(self, records: Records) -> Salvaged:
        return Salvaged(records[0][0])
