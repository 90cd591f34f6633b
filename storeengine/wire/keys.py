"""An access key, as the endpoint knows it."""

from dataclasses import dataclass, field
from enum import IntEnum


class Access(IntEnum):
    """Each includes those before it."""

    READ = 1
    WRITE = 2
    """Items and messages."""
    MANAGE = 3
    """Tables, backups and queues as a whole."""


@dataclass(frozen=True, slots=True)
class Limits:
    access: Access = Access.MANAGE
    tables: frozenset[str] | None = None
    """None stands for every table, and for queues."""


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    secret: str = field(repr=False)
    owner: str = ""
    limits: Limits | None = None
    """A key without limits is not checked at all, which keeps its requests fast."""
    sandbox: int = 0
