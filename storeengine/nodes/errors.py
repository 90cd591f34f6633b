"""How a call to a node fails. No psycopg exception leaves this package."""

import asyncio
from typing import Any


class NodeError(Exception):
    pass


class NotSentError(NodeError):
    """The call did not take effect, and never will."""


class NodeFullError(NotSentError):
    """The node ran out of disk space, and rolled the call back."""


class NoReplyError(NodeError):
    """The call may have taken effect, or may still do so."""


def fail(reply: asyncio.Future[Any], error: BaseException) -> None:
    """Fail a call, unless it has ended."""
    if not reply.done():
        reply.set_exception(error)
        # Callers return at quorum, so a failure that nobody looks at is normal, and not worth a log line.
        reply.exception()
