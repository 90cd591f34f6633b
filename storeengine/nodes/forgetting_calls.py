"""The calls with which old deletions are forgotten."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from storeengine.items.schema import OWNER_MASK
from storeengine.nodes.arrays import columns
from storeengine.nodes.calls import Lane, Records, SingleCall


@dataclass(frozen=True)
class Owners(SingleCall[set[int]]):
    """The ids of the tables, queues and backups of which the node holds anything."""

    function = "owners"
    lane = Lane.BULK

    def _arguments(self) -> Sequence[Any]:
        return (OWNER_MASK,)

    def _reply(self, records: Records) -> set[int]:
        return {owner for (owner,) in records}


@dataclass(frozen=True)
class ForgetPurged(SingleCall[None]):
    """Drop the node's own notes that these leaderless tables are deleted."""

    function = "forget_purged"
    lane = Lane.BULK

    table_ids: Sequence[int]

    def _arguments(self) -> Sequence[Any]:
        return columns("i", zip(self.table_ids))

    def _reply(self, records: Records) -> None:
        return None
