"""Makes the files of new servers: from templates, or else from nothing, and then keeps them as templates."""

import asyncio
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from console.common import waiting
from console.launcher.installation import Installation
from console.launcher.logs import Log
from console.launcher.postgres import Server, initialize, make, on_thread
from console.launcher.processes import Process
from console.launcher.procfile import Command
from console.launcher.templates import SLIMMING, Image, Template

_MIGRATE = "python -m django migrate --no-input --skip-checks"
_TIMEOUT_S = 120.0
_POLL_S = 0.02


async def make_empty(installation: Installation, folders: Sequence[Path]) -> None:
    await on_thread(_make, installation, dict.fromkeys(folders))


async def make_cluster(
    control: Server, nodes: Sequence[Path], log: Path, environment: Mapping[str, str]
) -> None:
    """Make the control database, and then the nodes."""
    template = Template.of_control_database(control.installation)
    image = await asyncio.to_thread(template.load)
    await on_thread(_make, control.installation, {control.folder: image, **dict.fromkeys(nodes)})
    if image is None and await _migrate(control, log, environment):
        await asyncio.to_thread(template.keep, control.folder)


def _make(
    installation: Installation, images: Mapping[Path, Image | None], cancelled: Callable[[], bool]
) -> None:
    """A folder without an image gets an empty server."""
    template = Template.of_empty_server(installation)
    if empty := template.load():
        fills = {
            folder: partial((image or empty).unpack, installation=installation)
            for folder, image in images.items()
        }
        make(installation, fills, cancelled=cancelled)
    else:
        initialize(installation, list(images), sql=SLIMMING, cancelled=cancelled)
        template.keep(next(iter(images)))


async def _migrate(control: Server, log_path: Path, environment: Mapping[str, str]) -> bool:
    """Whether it was migrated, and has stopped cleanly. If not, the start itself will meet the reason."""
    # On a socket that no other command knows of, so that nothing of this cluster gets into the template.
    server = replace(control, socket_folder=control.socket_folder.with_name("template"))
    with closing(Log(log_path)) as log:
        postmaster = server.start(log.descriptor)
        try:
            is_ready = partial(server.is_ready, postmaster.pid)
            if not await waiting.until_async(is_ready, _TIMEOUT_S, every_s=_POLL_S, give_up=postmaster.poll):
                return False
            variables = {**environment, "RINGSIDE_CONTROL_URL": server.url()}
            # With this folder and tag, it is cleared up like any other process of the run.
            command = Command(_MIGRATE, server.folder.parent, server.tag, variables)
            is_migrated = await _succeeds(command.start(log.descriptor))
            postmaster.send_signal(signal.SIGINT)
            return await _succeeds(postmaster) and is_migrated
        finally:
            # Unlike SIGKILL, this lets it give its shared memory back.
            postmaster.send_signal(signal.SIGQUIT)
            await _succeeds(postmaster)


async def _succeeds(process: Process) -> bool:
    await waiting.until_async(lambda: process.poll() is not None, _TIMEOUT_S, every_s=_POLL_S)
    return process.poll() == 0
