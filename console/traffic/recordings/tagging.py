"""An `api` process's side of a recording: it says when it tags requests, and when it has stored them all."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from uuid import UUID

from django.db.models import F, Func, Value

from console.common.database import in_control_database
from console.traffic.log.recorder import TrafficRecorder
from console.traffic.model.kept import Room
from console.traffic.recordings.models import Recording
from storeengine.errors import UnavailableError

_LEAVE_TIMEOUT_S = 0.5


class Tagger:
    def __init__(self, recorder: TrafficRecorder, process: UUID) -> None:
        self.is_serving = False
        self._recorder = recorder
        self._process = process
        self._joined: set[int] = set()

    async def reload(self, _: str = "") -> None:
        """The loader of Topic.RECORDINGS."""
        running = Recording.everywhere.filter(ended_at=None).values_list("sandbox", "id", "keeps_values")
        found = await in_control_database(lambda: list(running))
        rooms = {room.recording: room for room in self._recorder.keeping.values()}
        self._recorder.recordings = {sandbox: pk for sandbox, pk, _ in found}
        self._recorder.keeping = {sandbox: rooms.get(pk) or Room(pk) for sandbox, pk, keeps in found if keeps}
        wanted = set(self._recorder.recordings.values())
        # First, as the reply to a join that took effect may be lost.
        self._joined |= wanted
        await in_control_database(self._join, wanted)
        await self._hand_in(self._joined - wanted)

    async def leave(self) -> None:
        """After the last request, so that a restart leaves recordings complete."""
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(_LEAVE_TIMEOUT_S):
                await self._hand_in(set(self._joined))

    async def _hand_in(self, ids: set[int]) -> None:
        if not ids:
            return
        if not await self._recorder.flush():
            raise UnavailableError("A recording's last counts are not stored yet.")
        rows = Recording.everywhere.filter(id__in=ids)
        await in_control_database(rows.update, taggers=self._taggers("array_remove"))
        self._joined -= ids

    def _join(self, ids: Collection[int]) -> None:
        rows = Recording.everywhere.filter(id__in=ids).exclude(taggers__contains=[self._process])
        if self.is_serving:
            rows.filter(has_begun=True).update(is_complete=False)
        rows.update(taggers=self._taggers("array_append"))

    def _taggers(self, function: str) -> Func:
        return Func(F("taggers"), Value(self._process), function=function)
