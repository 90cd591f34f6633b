"""A stretch of a sandbox's traffic that every `api` process follows, from an exact start to an exact end.

A process lists itself in the row when it begins to take part, and takes itself out once it has stored all.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Func, Value
from django.db.models.functions import Now
from django.utils import timezone

from console.cluster.control.presence import SILENCE_S
from console.cluster.models import Process
from console.common import waiting
from console.common.database import in_control_database
from console.common.notifications import Topic, notify
from console.common.sandboxed import Disposable
from storeengine.errors import UnavailableError

_PATIENCE_S = 15.0
_POLL_S = 0.004
_LEAVE_TIMEOUT_S = 0.5


class Followed(Disposable):
    ended_at = models.DateTimeField(null=True)
    is_complete = models.BooleanField(default=True, help_text="Every api process took part throughout.")
    has_begun = models.BooleanField(default=False, help_text="A process that joins now is late.")
    taggers = ArrayField(models.UUIDField(), default=list, help_text="Processes that may hold its counts.")

    class Meta:
        abstract = True

    @property
    def is_running(self) -> bool:
        return self.ended_at is None


def wait_until_followed(row: models.QuerySet[Any]) -> None:
    """Every request that is sent after this returns is taken in, or else the row is marked as incomplete."""
    if not waiting.until(
        lambda: not row.exclude(taggers__contains=_live_apis()).exists(), _PATIENCE_S, every_s=_POLL_S
    ):
        row.update(is_complete=False)
    row.update(has_begun=True)


def end_following(row: models.QuerySet[Any], topic: Topic) -> None:
    """Every request that was answered before this call is stored, unless the row still lists a process."""
    row.filter(ended_at=None).update(ended_at=timezone.now())
    notify(topic)
    waiting.until(
        lambda: not row.filter(taggers__overlap=_live_apis()).exists(), _PATIENCE_S, every_s=_POLL_S
    )


class Follower:
    """An `api` process's side. `flush` says whether all that the process has noted is stored."""

    def __init__(self, model: type[Followed], process: UUID, flush: Callable[[], Awaitable[bool]]) -> None:
        self.is_serving = False
        self._rows = model.everywhere
        self._process = process
        self._flush = flush
        self._joined: set[int] = set()

    async def follow(self, wanted: set[int]) -> None:
        """Call once the process takes in the requests of these rows, and of no others."""
        # First, as the reply to a join that took effect may be lost.
        self._joined |= wanted
        if wanted:
            await in_control_database(self._join, wanted)
        await self._hand_in(self._joined - wanted)

    async def leave(self) -> None:
        """After the last request, so that a restart leaves the rows complete."""
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(_LEAVE_TIMEOUT_S):
                await self._hand_in(set(self._joined))

    async def _hand_in(self, ids: set[int]) -> None:
        if not ids:
            return
        if not await self._flush():
            raise UnavailableError("The last requests are not stored yet.")
        rows = self._rows.filter(pk__in=ids)
        await in_control_database(rows.update, taggers=self._taggers("array_remove"))
        self._joined -= ids

    def _join(self, ids: Collection[int]) -> None:
        rows = self._rows.filter(pk__in=ids).exclude(taggers__contains=[self._process])
        if self.is_serving:
            rows.filter(has_begun=True).update(is_complete=False)
        rows.update(taggers=self._taggers("array_append"))

    def _taggers(self, function: str) -> Func:
        return Func(F("taggers"), Value(self._process), function=function)


def _live_apis() -> list[UUID]:
    live = Process.objects.filter(role="api", seen_at__gt=Now() - timedelta(seconds=SILENCE_S))
    return list(live.values_list("id", flat=True))
