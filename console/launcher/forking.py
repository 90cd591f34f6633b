"""Forks the Procfile's processes from one that has loaded Django, so that what they share is imported once.

Each then imports what it alone needs, and waits at its gate until the launcher lets it run its command.
Nothing that is imported before the fork may start a thread, open a connection or draw an id.
"""

import ctypes
import gc
import os
import runpy
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from django.db.migrations.loader import MigrationLoader

from console.launcher.processes import TAG_VARIABLE

# Only a matter of speed: whatever is not listed is imported later, as usual.
_SHARED = ("uvloop", "console.processes.wiring")
_OWN = {
    "web": ("console.processes.web.server", "console.processes.web.urls"),
    "api": ("uvicorn.main", "console.processes.api_http", "storeengine.wire.app"),
    "engine": ("console.commands.main", "console.processes.engine"),
    "worker": ("celery.bin.celery", "console.processes.worker"),
}


@dataclass(frozen=True)
class Order:
    name: str
    arguments: list[str]
    tag: str
    output: int
    gate: int


def fork(orders: list[Order]) -> None:
    """Returns only in this process, and once the launcher has adopted the others."""
    for module in _SHARED:
        import_module(module)
    MigrationLoader(None)
    gc.freeze()
    if parent := os.fork():
        os.waitpid(parent, 0)
        _close(orders)
        return
    for order in orders:
        if not (pid := os.fork()):
            _close([other for other in orders if other != order])
            _become(order)
        os.write(order.gate, b"%d" % pid)
    os._exit(0)


def _close(orders: list[Order]) -> None:
    for order in orders:
        os.close(order.output)
        os.close(order.gate)


def _become(order: Order) -> NoReturn:
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDONLY)
    for stream, descriptor in enumerate((nothing, order.output, order.output)):
        os.dup2(descriptor, stream)
    os.close(nothing)
    os.close(order.output)
    os.environ[TAG_VARIABLE] = order.tag
    _show_as([sys.executable, "-m", *order.arguments])
    for module in _OWN.get(order.name, ()):
        import_module(module)
    if not os.read(order.gate, 1):
        os._exit(0)
    os.close(order.gate)
    gc.freeze()
    gc.enable()
    sys.argv = order.arguments
    runpy.run_module(order.arguments[0], run_name="__main__", alter_sys=True)
    sys.exit(0)


def _show_as(command: list[str]) -> None:
    """Write over the arguments that `ps` shows. They held every order, so there is room."""
    # Fields 48 and 49 in proc(5). The second field, which ends with a bracket, may have spaces in it.
    start, end = map(int, Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[45:47])
    if start:
        title = os.fsencode(" ".join(command))[: end - start - 2] + b"\0"
        # If the last byte is not zero, Linux shows only what comes before the first zero.
        ctypes.memmove(start, title.ljust(end - start), end - start)
