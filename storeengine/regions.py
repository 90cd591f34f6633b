"""The Region that a request or a job acts in. Each has its own tables, queues and backups in every sandbox.

Like the sandbox, it is a context variable. The home Region is `HOME` here, whatever it is called.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from storeengine import sandboxes

HOME = ""

_current = ContextVar("region", default=HOME)
current = _current.get
enter = _current.set


class Placed(Protocol):
    @property
    def sandbox(self) -> int: ...

    @property
    def region(self) -> str: ...


@contextmanager
def entered(region: str) -> Iterator[None]:
    before = _current.set(region)
    try:
        yield
    finally:
        _current.reset(before)


@contextmanager
def place_of(thing: Placed) -> Iterator[None]:
    """Enter the sandbox and the Region in which its name means it."""
    with sandboxes.entered(thing.sandbox), entered(thing.region):
        yield


def is_here(thing: Placed) -> bool:
    return thing.sandbox == sandboxes.current() and thing.region == current()
