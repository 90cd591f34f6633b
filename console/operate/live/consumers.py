"""The websocket /ws/cluster/. docs/reference/websocket.md lists its parameters and messages."""

import asyncio
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

import orjson
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings

from console.common import region_names
from console.common.database import in_control_database
from console.common.live_sections import Section, parse_sections, parse_window
from console.operate.live import access
from console.operate.live.feed import Feed, Subscription
from storeengine import regions
from storeengine.errors import UnavailableError

# Revocations are announced. This catches sessions that expire, and announcements that are lost.
RECHECK_S = 10.0
_BAD_REQUEST = 4400
_SIGNED_OUT = 4401

_feed = Feed()


class ClusterConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    _pusher: asyncio.Task[None] | None = None

    async def __call__(self, *args: Any) -> None:
        # Channels skips disconnect() when the server cancels a consumer or a handler raises.
        try:
            await super().__call__(*args)
        finally:
            if self._pusher:
                self._pusher.cancel()

    async def connect(self) -> None:
        self._headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]
        }
        self._asked = asyncio.Event()
        home = None
        if access.is_same_origin(self._headers):
            with suppress(UnavailableError):
                home = await in_control_database(access.home_of, self._headers)
        if home is None:
            await self.close()
            return
        await self.accept()
        query = dict(parse_qsl(self.scope["query_string"].decode("latin-1"), keep_blank_values=True))
        try:
            sandbox = home or _parse_sandbox(query.get("sandbox", "0"))
            region = _parse_region(query.get("region", ""))
            sections = parse_sections(
                query.get("sections"), parse_window(query.get("window")), sandbox, region
            )
        except ValueError as error:
            await self.close(_BAD_REQUEST, str(error))
            return
        self._pusher = asyncio.create_task(self._serve(sections, paced="paced" in query))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if text_data == "next":
            self._asked.set()
        else:
            await self.close(_BAD_REQUEST, 'The only message that a client can send is "next".')

    async def _serve(self, sections: list[Section], *, paced: bool) -> None:
        with _feed.subscribe(sections) as subscription:
            async with asyncio.TaskGroup() as tasks:
                pushing = tasks.create_task(self._push(subscription, paced=paced))
                await self._until_signed_out(subscription.access_changed)
                pushing.cancel()
        await self.close(_SIGNED_OUT, "The session or token is no longer valid.")

    async def _push(self, subscription: Subscription, *, paced: bool) -> None:
        while True:
            await self.send(orjson.dumps(await subscription.next_message()).decode())
            # Daphne buffers whatever it is given, so only the client can tell that it has kept up.
            if paced:
                await self._asked.wait()
                self._asked.clear()

    async def _until_signed_out(self, access_changed: asyncio.Event) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_S):
                    await access_changed.wait()
            access_changed.clear()
            if not await self._may_be_signed_in():
                return

    async def _may_be_signed_in(self) -> bool:
        try:
            return await in_control_database(access.is_signed_in, self._headers)
        except UnavailableError:
            return True


def _parse_sandbox(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 18):
        raise ValueError("sandbox must be a sandbox's id.")
    return int(text)


def _parse_region(text: str) -> str:
    if text in ("", settings.RINGSIDE_REGION):
        return regions.HOME
    if not re.fullmatch(region_names.PATTERN, text):
        raise ValueError("region must be a Region's name.")
    return text
