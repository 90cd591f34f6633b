"""The ring as its plan wants it to be, in node names. The engine loop takes each range there."""

from dataclasses import dataclass
from typing import Self

from console.cluster.models import Node, Range
from console.common.notifications import Topic, notify
from storeengine.ring.members import node_name
from storeengine.ring.placement import RingNode
from storeengine.ring.plans import Placement, RingError


class NotFoundError(RingError):
    pass


@dataclass
class Layout:
    ranges: list[Range]
    nodes: dict[str, Node]

    @classmethod
    def read(cls) -> Self:
        return cls(list(Range.objects.all()), {node.name: node for node in Node.objects.all()})

    @classmethod
    def locked(cls) -> Self:
        """For a transaction that changes the ring. Holding every range keeps all others out."""
        ranges = list(Range.objects.select_for_update())
        return cls(ranges, {node.name: node for node in Node.objects.all()})

    @property
    def placement(self) -> Placement:
        return [tuple(map(node_name, one.target or one.incoming or one.members)) for one in self.ranges]

    @property
    def staying(self) -> list[RingNode]:
        nodes = (node for node in self.nodes.values() if node.membership != Node.Membership.LEAVING)
        return [RingNode(node.name, node.zone, node.weight) for node in nodes]

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise NotFoundError(f"There is no node named {name}.")
        return self.nodes[name]

    def range(self, range_id: int) -> Range:
        if not 0 <= range_id < len(self.ranges):
            raise NotFoundError(f"There is no range {range_id}.")
        return self.ranges[range_id]

    def save(self, placement: Placement | None = None) -> None:
        """Aim the ranges at a placement, on each node's current incarnation, and tell every process."""
        resting = [node.member for node in self.nodes.values() if node.resting]
        for one, names in zip(self.ranges, placement or self.placement, strict=True):
            wanted = [self.nodes[name].member for name in names]
            one.target = wanted if one.incoming or wanted != one.members else []
            one.pinned = one.pinned if one.pinned in wanted else ""
            one.resting = resting
            one.revision += 1
        Range.objects.bulk_update(self.ranges, ["target", "pinned", "resting", "revision"])
        notify(Topic.TOPOLOGY)
