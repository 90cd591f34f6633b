"""The launcher's side of `console.launcher.steps`."""

import asyncio
import json
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from console.launcher.folder import DataFolder
from console.launcher.logs import Log
from console.launcher.processes import TAG_VARIABLE
from console.launcher.spares import Spare


class StepRunner:
    def __init__(
        self, folder: DataFolder, tag: str, environment: Mapping[str, str], spares: Sequence[Spare] = ()
    ) -> None:
        """The `spares` have been forked by the time that the first step returns."""
        self._log = Log(folder.logs / "start.log")
        self._channel, far_end = socket.socketpair()
        self._channel.setblocking(False)
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "console.launcher.steps", *(json.dumps(one.order) for one in spares)],
                pass_fds=[descriptor for spare in spares for descriptor in spare.descriptors],
                stdin=far_end.fileno(),
                stdout=self._log.descriptor,
                stderr=self._log.descriptor,
                cwd=folder.path,
                env={**environment, TAG_VARIABLE: tag},
                start_new_session=True,
            )
        for spare in spares:
            spare.far_end.close()

    async def run(self, step: str, **arguments: Any) -> Any:
        loop = asyncio.get_running_loop()
        request = json.dumps({"step": step, "arguments": arguments}).encode() + b"\n"
        answer = b""
        with suppress(ConnectionError):
            await loop.sock_sendall(self._channel, request)
            while not answer.endswith(b"\n") and (more := await loop.sock_recv(self._channel, 4096)):
                answer += more
        outcome = json.loads(answer) if answer.endswith(b"\n") else {"error": ""}
        if "error" in outcome:
            raise self._log.failure("Ringside did not start", outcome["error"])
        return outcome["result"]

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._channel.close()
        self._log.close()
