"""The engine for synchronous code, such as views and jobs. It runs on one background loop per process."""

import asyncio
import atexit
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeAlias, TypeVar

import uvloop
from django.conf import settings
from django.utils.module_loading import import_string

from console.cluster.client.parts import ClusterClient
from console.cluster.control.release import UnfitControlError
from console.common import pool
from storeengine.errors import UnavailableError
from storeengine.items.types import Document

T = TypeVar("T")
_Started: TypeAlias = Future[tuple[asyncio.AbstractEventLoop, ClusterClient]]

START_TIMEOUT_S = 5.0

_lock = threading.Lock()
_thread: threading.Thread | None = None
_started: _Started = Future()


def run(work: Callable[[ClusterClient], Awaitable[T]]) -> T:
    loop, cluster = _connect()

    async def do() -> T:
        await cluster.catch_up()
        return await work(cluster)

    # While nodes are down each call waits for seconds, and the console must still answer others.
    with pool.lent_back():
        return asyncio.run_coroutine_threadsafe(do(), loop).result()


def call(operation: str, request: Document, *, zone: str | None = None) -> Document:
    """Run a DynamoDB operation, exactly as the wire endpoint would."""
    return run(lambda cluster: cluster.operations.call(operation, request, zone=zone))


def zones() -> tuple[str, ...]:
    return _connect()[1].topology.zones


def members() -> list[str]:
    return list(_connect()[1].topology.zone_of)


@atexit.register
def _park() -> None:
    """Hold the loop still for good. A callback of uvloop's while Python shuts down can crash the process."""
    if not (_thread and _thread.is_alive() and _started.done()) or _started.exception():
        return
    parked = threading.Event()

    def stay() -> None:
        parked.set()
        threading.Event().wait()

    _started.result()[0].call_soon_threadsafe(stay)
    parked.wait(START_TIMEOUT_S)


def _connect() -> tuple[asyncio.AbstractEventLoop, ClusterClient]:
    global _thread, _started
    with _lock:
        if _thread is None or not _thread.is_alive():
            _started = Future()
            _thread = threading.Thread(target=uvloop.run, args=[_serve(_started)], name="engine", daemon=True)
            _thread.start()
    try:
        return _started.result(START_TIMEOUT_S)
    except TimeoutError as error:
        raise UnavailableError("The ring could not be loaded from the control database.") from error


async def _serve(started: _Started) -> None:
    cluster: ClusterClient = import_string(settings.CLUSTER_CLIENT)("console")
    try:
        async with cluster.connected():
            started.set_result((asyncio.get_running_loop(), cluster))
            await asyncio.Event().wait()
    except UnfitControlError as error:
        started.set_exception(UnavailableError(str(error)))
