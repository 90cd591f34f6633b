"""Routing in Chord (Stoica and others, 2001), on a ring whose finger tables are all up to date. No I/O."""

from bisect import bisect_left
from collections.abc import Iterable


class Chord:
    """Nodes and keys are numbers of `bits` bits. A key belongs to the first node at or after it."""

    def __init__(self, nodes: Iterable[int], bits: int) -> None:
        self.nodes = sorted(nodes)
        self._bits = bits
        self._size = 1 << bits

    def owner(self, key: int) -> int:
        return self.nodes[bisect_left(self.nodes, key % self._size) % len(self.nodes)]

    def fingers(self, node: int) -> list[int]:
        """The distinct owners of node + 1, + 2, + 4 and so on, nearest first."""
        owners = (self.owner(node + (1 << power)) for power in range(self._bits))
        return [finger for finger in dict.fromkeys(owners) if finger != node]

    def route(self, start: int, key: int) -> list[int]:
        """The nodes from `start` to the key's owner. Each hop is the longest that does not pass it."""
        path, owner = [start], self.owner(key)
        while (node := path[-1]) != owner:
            left = self.distance(node, key)
            fingers = (
                finger for finger in reversed(self.fingers(node)) if self.distance(node, finger) <= left
            )
            # If all of them pass the key, the nearest is its owner.
            path.append(next(fingers, owner))
        return path

    def distance(self, start: int, end: int) -> int:
        return (end - start) % self._size
