"""The calls of sql/functions/9_admission.sql."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from storeengine.items.schema import OWNER_MASK
from storeengine.nodes.arrays import columns
from storeengine.nodes.calls import Lane, Records, SingleCall, VoidCall
from storeengine.nodes.records import ReplicaState
from storeengine.nodes.versioned_rows import Shelf


class Examination(NamedTuple):
    incarnation: UUID
    start: datetime
    """When its server started. A verdict holds for that start alone."""
    is_admitted: bool
    beat: int
    confirmed_beat: int
    was_written: bool
    """Since its last beat."""
    last_id: int
    """The highest id of a table, queue or backup that has rows there. It is given with the replicas."""
    replicas: Mapping[int, ReplicaState]


@dataclass(frozen=True)
class Examine(SingleCall[Examination]):
    function = "examine"
    lane = Lane.PROBE

    with_replicas: bool

    def _arguments(self) -> Sequence[Any]:
        return self.with_replicas, OWNER_MASK

    def _reply(self, records: Records) -> Examination:
        replicas = {record[7]: ReplicaState.decode(record[8]) for record in records if record[7] is not None}
        return Examination._make((*records[0][:7], replicas))


@dataclass(frozen=True)
class Beat(SingleCall[int | None]):
    """Tell a node the beat that is recorded, and perhaps raise its own.

    Replies with its beat, unchanged if that is below the record. None is from another incarnation or start.
    """

    function = "beat"
    lane = Lane.VOTE

    start: datetime
    recorded: int
    raises: bool


@dataclass(frozen=True)
class Admit(VoidCall):
    function = "admit"
    lane = Lane.VOTE

    start: datetime


@dataclass(frozen=True)
class Shut(VoidCall):
    """Make the node refuse all calls until it is admitted again."""

    function = "shut"
    lane = Lane.VOTE


@dataclass(frozen=True)
class Renounce(SingleCall[bool]):
    """Make the examined disk another incarnation, without some shelves. Replies with whether it did."""

    function = "renounce"
    lane = Lane.BULK

    examined: Examination
    shelves: Sequence[Shelf] = ()

    def _arguments(self) -> Sequence[Any]:
        return self.examined.incarnation, self.examined.start, *columns("ii", self.shelves)


@dataclass(frozen=True)
class ThinnedShelves(SingleCall[set[Shelf]]):
    """The shelves from which the node has removed rows."""

    function = "thinned_shelves"
    lane = Lane.BULK

    def _reply(self, records: Records) -> set[Shelf]:
        return {Shelf(*record) for record in records}
