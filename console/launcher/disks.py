"""A node's files, which a fault or a user may take away at any time."""

import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from console.launcher.files import sync_folder
from console.launcher.installation import Installation
from console.launcher.postgres import initialize_on_thread


@dataclass(frozen=True)
class Disk:
    installation: Installation
    folder: Path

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
            await initialize_on_thread(self.installation, [self.folder])

    def erase(self) -> None:
        """Delete the files. They are renamed first, so an interruption cannot leave half a server."""
        with suppress(FileNotFoundError):
            self.folder.rename(self.folder.with_name(f"{self.folder.name}.erased-{secrets.token_hex(4)}"))
            sync_folder(self.folder.parent)
        for remains in self.folder.parent.glob(f"{self.folder.name}.*-*"):
            shutil.rmtree(remains, ignore_errors=True)
