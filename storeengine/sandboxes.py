"""The sandbox that a request or a job acts in. A sandbox is to Ringside what an account is to AWS.

Every name is looked up in the current sandbox, so code that goes by names cannot reach another. Ids are
unique across sandboxes. The sandbox is a context variable: a task inherits it, but a new thread does not.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from storeengine.errors import AccessDeniedError

DEFAULT = 0

_current = ContextVar("sandbox", default=DEFAULT)
current = _current.get


def enter(sandbox: int) -> None:
    """For the rest of this task, or of the enclosing `entered`."""
    _current.set(sandbox)


@contextmanager
def entered(sandbox: int) -> Iterator[None]:
    before = _current.set(sandbox)
    try:
        yield
    finally:
        _current.reset(before)


def account() -> str:
    """The current sandbox's account, in ARNs and queue URLs."""
    return f"{current():012d}"


def check_arn(arn: str) -> None:
    """Refuse another sandbox's ARN. An account that no sandbox can have, as in a template, means this one."""
    named = arn.split(":")[4]
    if named.startswith("000") and named != account():
        raise AccessDeniedError(f"The account {named} is another sandbox's. This one is {account()}.")
