"""What is known of the request that the endpoint is serving. Each layer adds what only it can see.

The trace is a context variable, and is None for the console's own calls and for jobs.
"""

from contextvars import ContextVar
from typing import Any

from msgspec import Struct

from storeengine.errors import RequestError


class Trace(Struct):
    id: bytes
    operation: str
    """Once the request is answered, "Unknown" for one that is not served."""
    headers: dict[bytes, bytes]
    is_sqs: bool
    client: tuple[str, int] | None = None
    """The address and port at the other end of its connection."""
    planned: dict[int, tuple[Any, Any]] = {}
    """The spec and the plan of each part that fitted its table, by the spec's identity."""
    request: Any = None
    request_bytes: int = 0
    meter: Any = None
    faults: tuple[tuple[int, str], ...] = ()
    """The id and kind of each API fault that hit it."""
    reply: Any = None
    reply_bytes: int = 0
    failure: RequestError | None = None
    is_put_off: bool = False
    seconds: float = 0.0

    def release(self) -> None:
        """A slow client, or a task that the request started, must not keep its items in memory."""
        self.request = self.reply = self.failure = None
        self.planned.clear()


_current: ContextVar[Trace | None] = ContextVar("trace", default=None)
current = _current.get
begin = _current.set
