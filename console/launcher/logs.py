"""Children's output, in files of bounded size."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from console.common.launching.errors import LaunchError

MAX_BYTES = 4 * 1024 * 1024

_CHUNK_BYTES = 64 * 1024


class Log:
    """Copies what is written to `descriptor` into a file, which becomes `NAME.1` when it is full."""

    def __init__(self, path: Path, *, max_bytes: int = MAX_BYTES) -> None:
        self.path = path
        self._max_bytes = max_bytes
        self._latest = b""
        path.touch()
        self._source, self.descriptor = os.pipe()
        os.set_blocking(self._source, False)
        asyncio.get_running_loop().add_reader(self._source, self._copy)

    def failure(self, summary: str, reason: str = "") -> LaunchError:
        """An error that points here. The reason defaults to the last line that was written."""
        self._copy()
        reason = reason or self._latest.decode(errors="replace").strip().rpartition("\n")[2]
        return LaunchError(f"{summary}: {reason.strip(' .') or 'it gave no reason'}. Log: {self.path}")

    def close(self) -> None:
        self._copy()
        asyncio.get_running_loop().remove_reader(self._source)
        os.close(self._source)
        os.close(self.descriptor)

    def _copy(self) -> None:
        # Besides an empty pipe, this passes over a full disk: better to lose lines than to block the writer.
        with suppress(OSError):
            chunk = os.read(self._source, _CHUNK_BYTES)
            self._latest = (self._latest + chunk)[-1024:]
            with self.path.open("ab") as file:
                file.write(chunk)
                is_full = file.tell() >= self._max_bytes
            if is_full:
                self.path.replace(f"{self.path}.1")
