"""The nodes that the launcher runs. The manifest is written first, so its successor finishes any change."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from console.common import waiting
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import START_TIMEOUT_S
from console.common.space import ROOM_AGAIN, shortage
from console.launcher.disks import Disk
from console.launcher.folder import MAX_NODES, DataFolder
from console.launcher.logs import Log
from console.launcher.postgres import Server
from console.launcher.services import POLL_S, Service
from console.launcher.terminal import say

_DISK_CHECK_S = 0.5


class Nodes:
    def __init__(self, folder: DataFolder, server_for: Callable[[str], Server]) -> None:
        self._folder = folder
        self._server_for = server_for
        self._zones = folder.zones_by_node() or {}
        self._removed = folder.removed_nodes()
        self.services = {name: self._service(name) for name in self._zones}

    def describe(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "zone": zone, "url": self._server_for(name).url()}
            for name, zone in self._zones.items()
        ]

    def used_names(self) -> list[str]:
        return [*self._removed, *self._zones]

    def is_ready(self, name: str) -> bool:
        pid = self.services[name].pid
        return pid is not None and self._server_for(name).is_ready(pid)

    async def add(self, name: str, zone: str) -> str:
        """Start a new node, and return its URL once it accepts connections."""
        if not (name.startswith("n") and name[1:].isdecimal()) or name in self.used_names():
            raise LaunchError(f"{name!r} is not a free name for a node.")
        if len(self._zones) >= MAX_NODES:
            raise LaunchError(f"The launcher runs at most {MAX_NODES} nodes.")
        self._record({**self._zones, name: zone}, self._removed)
        service = self.services[name] = self._service(name)
        service.start()
        try:
            await self._wait_until_ready(service)
        except LaunchError:
            await self.remove(name)
            raise
        return self._server_for(name).url()

    async def renew(self, name: str) -> None:
        """Delete a node's files, and return once it accepts connections again."""
        service = self.services[name]
        if service.is_held:
            raise LaunchError(f"A fault is holding {name} down. End that first.")
        await service.kill(then=self._disk(name).erase)
        await self._wait_until_ready(service)

    async def remove(self, name: str) -> None:
        """Stop a node for good, and delete its files. Its log stays."""
        if name not in self._zones:
            return
        zones = {other: zone for other, zone in self._zones.items() if other != name}
        self._record(zones, [*self._removed, name])
        service = self.services.pop(name)
        try:
            await service.wipe()
        finally:
            service.close()

    async def watch_disks(self) -> None:
        """Finish interrupted removals. Then, for ever, restart any node whose files have been deleted.

        Left alone, PostgreSQL would go on for up to a minute with the files that it has open.
        """
        for name in self._removed:
            await asyncio.to_thread(self._disk(name).erase)
        was_full = False
        while True:
            await asyncio.sleep(_DISK_CHECK_S)
            if bool(full := shortage(self._folder.path)) != was_full:
                was_full = not was_full
                say(f"{time.strftime('%H:%M:%S')} {full or ROOM_AGAIN}")
            for name, service in list(self.services.items()):
                if service.pid is not None and self._disk(name).is_blank():
                    say(f"{time.strftime('%H:%M:%S')} The files of {name} are gone. It starts again, empty.")
                    await service.kill()

    async def _wait_until_ready(self, service: Service) -> None:
        is_ready, deaths = partial(self.is_ready, service.name), service.deaths
        if not await waiting.until_async(
            is_ready, START_TIMEOUT_S, every_s=POLL_S, give_up=lambda: service.deaths > deaths
        ):
            raise service.log.failure(f"{service.name} did not start")

    def _record(self, zones: dict[str, str], removed: list[str]) -> None:
        self._folder.record_nodes(zones, removed)
        self._zones, self._removed = zones, removed

    def _service(self, name: str) -> Service:
        return Service(name, self._server_for(name), Log(self._folder.logs / f"{name}.log"), self._disk(name))

    def _disk(self, name: str) -> Disk:
        return Disk(self._server_for(name))
