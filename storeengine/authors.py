"""Who makes a write, as a table's history keeps it. `Author` is a stored format: it may only gain fields.

A request to the endpoint is described from its trace. The console and the jobs say who acts with `acting`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct

from storeengine import traces


class Author(Struct, array_like=True, frozen=True, omit_defaults=True):
    """Whatever is not known is empty."""

    kind: str = ""
    """Such as "request", "expiry", "import" or "console"."""
    request: str = ""
    operation: str = ""
    application: str = ""
    access_key: str = ""
    pattern: str = ""
    user: str = ""
    job: str = ""
    """The id of the import, bulk edit or undo."""
    region: str = ""
    """The name of the Region that it was replicated from."""


UNKNOWN = Author()
EXPIRY = Author("expiry")

_acting = ContextVar("author", default=UNKNOWN)


def current() -> Author:
    trace = traces.current()
    if trace is None or trace.author_of is None:
        return _acting.get()
    if trace.author is None:
        trace.author = trace.author_of(trace)
    author: Author = trace.author
    return author


def enter(author: Author) -> None:
    """For the rest of the enclosing `acting`."""
    _acting.set(author)


@contextmanager
def acting(author: Author) -> Iterator[None]:
    before = _acting.set(author)
    try:
        yield
    finally:
        _acting.reset(before)
