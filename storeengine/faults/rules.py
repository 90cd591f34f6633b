"""An API fault as a filter over the parts of requests."""

from collections.abc import Hashable
from dataclasses import dataclass
from hashlib import blake2b
from typing import TypeAlias

Traits: TypeAlias = frozenset[tuple[str, Hashable]]
"""What a part touches, in its service's terms, such as ("table", "Orders") or ("queue", "jobs")."""


class FaultError(ValueError):
    """The settings make a fault that could never act. `field` is the one to correct."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.message = message
        self.field = field


@dataclass(frozen=True, slots=True)
class Part:
    """A whole request, or one entry of a batch or transaction.

    `group` is "reads" or "writes". A part without one is hit only by faults that name its operation.
    """

    operation: str
    group: str | None
    traits: Traits


@dataclass(frozen=True, slots=True)
class Rule:
    """`operations` holds names and groups, and is empty for all groups. `count` is in requests.

    `skip` and `calls` are in calls, each of which is a request together with the SDK's retries of it.
    If `reach` is given, the kind can act only on those operations, each as a part of that group.
    """

    id: int
    kind: str
    operations: frozenset[str] = frozenset()
    traits: Traits = frozenset()
    probability: float = 1.0
    seed: int = 0
    count: int | None = None
    delay_s: float = 0.0
    entries: int = 0
    sandbox: int = 0
    region: str | None = None
    """None for every Region."""
    pattern: str = ""
    skip: int = 0
    calls: int | None = None
    reach: frozenset[tuple[str, str | None]] | None = None

    def matches(self, part: Part) -> bool:
        if not self.traits <= part.traits:
            return False
        if self.reach is not None and (part.operation, part.group) not in self.reach:
            return False
        if not self.operations:
            return part.group is not None
        return part.operation in self.operations or part.group in self.operations

    def picks(self, number: int) -> bool:
        """Whether chance hits the matching request with this number. It depends on nothing but the seed."""
        digest = blake2b(b"%d %d" % (self.seed, number), digest_size=6).digest()
        return int.from_bytes(digest) < self.probability * 2**48
