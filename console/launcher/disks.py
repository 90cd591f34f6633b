"""A node's files, which a fault or a user may take away at any time."""

import asyncio
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from console.common.launching.errors import LaunchError
from console.common.space import min_free_bytes
from console.launcher.files import sync_folder
from console.launcher.mirrors import Mirror
from console.launcher.new_servers import make_empty
from console.launcher.postgres import Server, run_tool


@dataclass(frozen=True)
class Disk:
    server: Server

    @property
    def folder(self) -> Path:
        return self.server.folder

    @property
    def copy(self) -> Path:
        """Where an earlier state of it waits to be put back. It is there whole, or not at all."""
        return self._beside("earlier-copy")

    def is_blank(self) -> bool:
        """Whether nothing at all is left. Damaged files are not ours to replace: they may yet be saved."""
        try:
            return not any(self.folder.iterdir())
        except FileNotFoundError:
            return True

    async def prepare(self) -> None:
        """Put an empty server on it, if it is blank."""
        if self.is_blank():
            self.folder.parent.mkdir(exist_ok=True)
            # A copy of a disk that was lost must not come back in place of its successor.
            await asyncio.to_thread(shutil.rmtree, self.copy, ignore_errors=True)
            await make_empty(self.server.installation, [self.folder])

    def erase(self) -> None:
        """Delete the files. They are renamed first, so an interruption cannot leave half a server."""
        self._set_aside(self.copy)
        self._set_aside(self.folder)
        self.sweep()

    def require_files(self) -> None:
        if self.is_blank():
            raise LaunchError(f"The disk of {self.folder.name} is empty.")

    def begin_copy(self) -> Mirror:
        """A rough copy, to be updated while the server stands still."""
        self.require_files()
        size_bytes = 0
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError):
                size_bytes += path.stat().st_size
        if shutil.disk_usage(self.folder).free - size_bytes <= min_free_bytes():
            raise LaunchError(f"There is no room for a copy of {size_bytes >> 20} MB.")
        mirror = Mirror(self.folder, self._beside(f"copying-{secrets.token_hex(4)}"))
        mirror.update()
        return mirror

    def keep_copy(self, mirror: Mirror) -> None:
        self.server.installation.hand_over(mirror.target)
        run_tool(self.server.installation, "initdb", mirror.target, "--sync-only")
        mirror.target.rename(self.copy)
        sync_folder(self.folder.parent)

    def put_copy_back(self) -> None:
        """If this is interrupted, the copy is still there and the call can be repeated."""
        self._set_aside(self.folder)
        self.copy.rename(self.folder)
        sync_folder(self.folder.parent)

    def sweep(self) -> None:
        """Delete what was set aside, or left half made."""
        for remains in set(self.folder.parent.glob(f"{self.folder.name}.*-*")) - {self.copy}:
            shutil.rmtree(remains, ignore_errors=True)

    def _set_aside(self, path: Path) -> None:
        with suppress(FileNotFoundError):
            path.rename(self._beside(f"erased-{secrets.token_hex(4)}"))
            sync_folder(self.folder.parent)

    def _beside(self, ending: str) -> Path:
        return self.folder.with_name(f"{self.folder.name}.{ending}")
