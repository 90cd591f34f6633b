"""The launcher's socket: one line of JSON asks, and one answers."""

import asyncio
import json
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from console.launcher.errors import LaunchError

_TIMEOUT_S = 15.0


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
