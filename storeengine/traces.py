"""What is known of the request that the endpoint is serving. Each layer adds what only it can see.

The trace is a context variable, and is None for the console's own calls and for jobs.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from storeengine.errors import RequestError

Role: TypeAlias = Literal["leader", "follower", "home", "stand-in"]
"""What a replica is to a range. The last two are for leaderless tables."""

_MAX_ID_BYTES = 128


class Trace(Struct):
    id: bytes
    operation: str
    """Once the request is answered, "Unknown" for one that is not served."""
    headers: dict[bytes, bytes]
    is_sqs: bool
    client: tuple[str, int] | None = None
    """The address and port at the other end of its connection."""
    author_of: Callable[["Trace"], Any] | None = None
    """Says who sent it. It is asked only if a write needs that, and once all parts are planned."""
    author: Any = None
    planned: dict[int, tuple[Any, Any]] = {}
    """The spec and the plan of each part that fitted its table, by the spec's identity."""
    request: Any = None
    request_bytes: int = 0
    meter: Any = None
    faults: tuple[tuple[int, str], ...] = ()
    """The id and kind of each API fault that hit it."""
    spared_by: frozenset[int] = frozenset()
    """The ids of the API faults that are aimed at other patterns or calls."""
    reply: Any = None
    reply_bytes: int = 0
    failure: RequestError | None = None
    is_put_off: bool = False
    seconds: float = 0.0
    is_light: bool = False
    """A small DynamoDB request that went well. It is observed after its reply is sent."""
    undone: tuple[tuple[int, Any, RequestError], ...] = ()
    """The place, the spec and the error of each entry that a batch did not do."""
    repeats: tuple[int, ...] = ()
    """Of the messages that a FIFO queue accepted, the places of those that it dropped as repeats."""
    reads: list[tuple[str, Role, int]] = []
    """The replica that served each, and the committed log entries that the read is known to lack."""
    stale_s: float = 0.0
    """How far back its sandbox's stale reads took it."""
    unfed_s: float = 0.0
    """The age of a write that was not seen to reach the global index which it read."""

    stamped: dict[tuple[int, Any], tuple[Any, Any]] | None = None
    """If set, it gets the old and the new stamp of each write to a global table, by table id and key."""
    held_s: float = 0.0
    """How long a fault keeps its writes from leaving their Region."""

    @property
    def invocation(self) -> bytes:
        """The SDK's id for all attempts of one call, if it sends one."""
        return self.headers.get(b"amz-sdk-invocation-id", b"")[:_MAX_ID_BYTES]

    def release(self) -> None:
        """A slow client, or a task that the request started, must not keep its items in memory."""
        self.request = self.reply = self.failure = None
        self.undone = ()
        if self.meter is not None:
            self.meter.effects, self.meter.unconfirmed = None, ()
        self.planned.clear()


_current: ContextVar[Trace | None] = ContextVar("trace", default=None)
current = _current.get
begin = _current.set


def note_replica(member: str, role: Role, entries_behind: int) -> None:
    if (trace := current()) is not None:
        trace.reads.append((member, role, entries_behind))


def note_batch(specs: Iterable[object], outcomes: Iterable[object]) -> None:
    if (trace := current()) is not None:
        trace.undone = tuple(
            (place, spec, outcome)
            for place, (spec, outcome) in enumerate(zip(specs, outcomes, strict=True))
            if isinstance(outcome, RequestError)
        )


def note_repeat(place: int) -> None:
    if (trace := current()) is not None:
        trace.repeats += (place,)
