"""The calls of sql/functions/9_rebuilds.sql."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from storeengine.nodes.arrays import columns
from storeengine.nodes.calls import EpochCall, Lane
from storeengine.nodes.records import LogPoint


@dataclass(frozen=True)
class RestartLog(EpochCall):
    """It has worked if the replica then leads the epoch."""

    function = "restart_log"
    lane = Lane.BULK

    seen: LogPoint
    start: int


@dataclass(frozen=True)
class AmendSeed(EpochCall):
    """Give rows new values, by key. It has worked if the replica still leads the epoch."""

    function = "amend_seed"
    lane = Lane.BULK

    table_id: int
    values: Mapping[bytes, bytes]

    def _arguments(self) -> Sequence[Any]:
        return self.range_id, self.epoch, self.table_id, *columns("bb", self.values.items())
