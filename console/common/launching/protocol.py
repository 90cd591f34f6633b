"""The launcher's socket: one line of JSON asks, and one answers."""

import asyncio
import json
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from console.common.launching.errors import LaunchError

ZONES = ("a", "b", "c")
"""The launcher deals its nodes over these."""
START_TIMEOUT_S = 45.0
"""How long the launcher waits for a node's server."""
_TIMEOUT_S = 15.0


@dataclass(frozen=True)
class ProcessFault:
    """A fault's part for one target. The parts share its id. Times are Unix times."""

    id: int
    kind: str
    target: str
    ends_at: float
    description: str = ""
    owner: str = ""
    started_at: float = 0.0
    period_s: float = 0.0
    """If set, it acts only in the first half of each period."""
    rows: int = 0
    seed: int = 0
    silent: bool = False

    def __str__(self) -> str:
        return self.description or f"{self.kind} of {self.target}"


class LauncherUnavailableError(LaunchError):
    """No launcher runs this cluster, or it does not answer."""


class LauncherLateError(LauncherUnavailableError):
    """It took the request, and may have carried it out."""


def ask(path: Path, command: str, *, timeout_s: float = _TIMEOUT_S, **arguments: Any) -> Any:
    """Return the launcher's answer. Raises LaunchError if it refuses."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout_s)
            connection.connect(str(path))
            connection.sendall(json.dumps({"command": command, "arguments": arguments}).encode() + b"\n")
            with connection.makefile("rb") as replies:
                reply = json.loads(replies.readline())
    except TimeoutError as error:
        raise LauncherLateError("The launcher did not answer in time.") from error
    except (OSError, ValueError) as error:
        raise LauncherUnavailableError("The launcher does not answer.") from error
    if "error" in reply:
        raise LaunchError(reply["error"])
    return reply["result"]


async def serve(path: Path, answer: Callable[[str, dict[str, Any]], Awaitable[Any]]) -> asyncio.Server:
    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ConnectionError):
            try:
                request = json.loads(await reader.readline())
                reply = {"result": await answer(request["command"], request["arguments"])}
            except (LaunchError, OSError) as error:
                reply = {"error": str(error)}
            except (KeyError, TypeError, ValueError) as error:
                reply = {"error": f"The launcher cannot read this request: {error!r}"}
            writer.write(json.dumps(reply).encode() + b"\n")
            await writer.drain()

    return await asyncio.start_unix_server(talk, path)
