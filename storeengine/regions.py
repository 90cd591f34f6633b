"""The Region that a request or a job acts in. Each has its own tables, queues and backups in every sandbox.

Like the sandbox, it is a context variable. The home Region is `HOME` here, whatever it is called.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from storeengine import sandboxes
from storeengine.errors import ValidationError

HOME = ""

_current = ContextVar("region", default=HOME)
current = _current.get
enter = _current.set

others: set[str] = set()
"""The names of all but the home Region, as this process last loaded them."""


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


def is_named_in(arn: str) -> bool:
    """Whether an ARN is of the current Region. As in a signature, an unknown name means the home Region."""
    named = arn.split(":")[3]
    return named == current() if current() else named not in others


def check_arn(arn: str) -> None:
    """Refuse one of another sandbox or Region, where its name may mean another table."""
    sandboxes.check_arn(arn)
    if not is_named_in(arn):
        raise ValidationError(
            f"The ARN is of the Region {arn.split(':')[3]}, and the request went to another."
        )
