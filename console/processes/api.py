"""The `api` process: the wire endpoint, wired to the cluster. Django serves only as its ORM."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable
from typing import Any

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
django.setup()

from django.conf import settings

from console.access.accounts.keyring import Keyring
from console.access.audit import journal
from console.access.audit.endpoint import witness
from console.cluster.catalog.sandboxes import use
from console.cluster.client.api_faults import ApiFaults
from console.cluster.control import presence, startup
from console.cluster.control.release import UnfitControlError
from console.cluster.metrics.recorder import Recorder
from console.common.loops import running
from console.common.notifications import Topic
from console.data.triggers import repeats
from console.processes.wiring import cluster_client
from console.traffic.log.recorder import TrafficRecorder
from console.traffic.model.aims import aims_of_request
from console.traffic.recordings.tagging import Tagger
from console.traffic.trails.taking import TrailTaker
from storeengine import sandboxes
from storeengine.nodes.records import ANY_SCHEMA
from storeengine.operations.global_tables.escorting import Escort
from storeengine.traces import Trace
from storeengine.wire.app import WireApp
from storeengine.wire.sqs.dispatch import Sqs

READY_TIMEOUT_S = 1.0
_LOOK_FOR_SIGNAL_S = 0.1

_Message = dict[str, Any]
_Receive = Callable[[], Awaitable[Any]]
_Send = Callable[[Any], Awaitable[None]]


class _Api:
    def __init__(self) -> None:
        self._has_started = False
        self._cluster = cluster_client("api")
        self._recorder = Recorder()
        self._traffic = TrafficRecorder(self._cluster.catalog.cached)
        self._traffic.on_gets = self._recorder.observe_served
        self._tagger = Tagger(self._traffic, self._cluster.faults.process_id)
        self._cluster.loaders[Topic.RECORDINGS] = self._tagger.reload
        self._keyring = Keyring()
        self._cluster.loaders[Topic.KEYS] = self._keyring.reload
        injector = ApiFaults(self._cluster.faults).injector
        injector.patterns_of = aims_of_request
        injector.redeliver = repeats.ask_for
        injector.see_across = Escort(self._cluster.coordinator, self._cluster.globe).see_across
        self._cluster.queues.keeps_order = lambda: sandboxes.current() in injector.orderly
        self._trails = TrailTaker(injector, self._cluster.faults.process_id)
        self._cluster.loaders[Topic.TRAILS] = self._trails.reload
        self._wire = WireApp(
            self._cluster.operations,
            key_for=None if settings.RINGSIDE_ANY_KEY else self._keyring.find,
            sandbox_of=self._keyring.sandbox_of,
            search_for_key=self._keyring.search,
            ready=self._is_ready,
            is_cut_off=lambda: self._cluster.isolation.is_cut_off,
            observe=self._observe,
            injector=injector,
            witness=witness,
            budget=self._cluster.budget,
            sqs=Sqs(
                self._cluster.queues,
                self._cluster.operations.home_region,
                settings.RINGSIDE_API_URL,
                injector,
            ),
        )
        self._wire.author_of = self._traffic.author_of
        self._wire.other_regions = self._cluster.other_regions

    async def __call__(self, scope: _Message, receive: _Receive, send: _Send) -> None:
        if scope["type"] != "lifespan":
            await self._wire(scope, receive, send)
            return
        await receive()
        serving = asyncio.create_task(self._serve(receive, send))
        while not (self._has_started or serving.done()):
            if _is_told_to_stop():
                serving.cancel()
                # Uvicorn acts on a signal only once the start is over.
                await send({"type": "lifespan.startup.complete"})
                await receive()
                await send({"type": "lifespan.shutdown.complete"})
                return
            await asyncio.wait([serving], timeout=_LOOK_FOR_SIGNAL_S)
        try:
            await serving
        except UnfitControlError as error:
            await send({"type": "lifespan.startup.failed", "message": str(error)})

    def _observe(self, trace: Trace) -> None:
        if self._trails.open:
            self._trails.note(trace)
        if self._traffic.note_plain_get(trace):
            return
        # A long poll's wait is no latency, and would drown that of every other request.
        if trace.operation != "ReceiveMessage" or trace.failure is not None:
            status = trace.failure.status if trace.failure else 200
            self._recorder.observe(trace.operation, status, trace.seconds, trace.is_put_off)
        self._traffic.note(trace)

    async def _serve(self, receive: _Receive, send: _Send) -> None:
        async with (
            self._cluster.connected(),
            running(
                self._recorder.run(),
                self._traffic.run(),
                self._trails.run(),
                presence.show("api"),
                self._cluster.isolation.watch(),
                use.keep_noting(self._keyring.used),
            ),
        ):
            self._has_started = self._tagger.is_serving = self._trails.is_serving = True
            self._end_long_polls_on(signal.SIGTERM)
            self._end_long_polls_on(signal.SIGINT)
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await self._tagger.leave()
        await self._trails.leave()
        await asyncio.to_thread(journal.flush)
        await send({"type": "lifespan.shutdown.complete"})

    def _end_long_polls_on(self, number: signal.Signals) -> None:
        """Uvicorn announces a shutdown only after the last request, which is too late to end a wait."""
        loop, stop_server = asyncio.get_running_loop(), signal.getsignal(number)
        if not callable(stop_server):
            return

        def stop(*arguments: Any) -> None:
            loop.call_soon_threadsafe(self._cluster.queues.stop_waiting)
            stop_server(*arguments)

        signal.signal(number, stop)

    async def _is_ready(self) -> bool:
        """Whether every range answers a consistent read, but for those that no process could serve."""
        coordinator, topology = self._cluster.coordinator, self._cluster.topology
        ranges = [one.range_id for one in topology.routes.values() if not one.is_lost(topology.zone_of)]
        # The reads keep the usual deadline. A call that misses its own has its connection closed, so on a
        # busy machine each probe would start on a new and slower one.
        caller = coordinator.caller()
        reads = (coordinator.read(caller, range_id, ANY_SCHEMA, [], consistent=True) for range_id in ranges)
        try:
            async with asyncio.timeout(READY_TIMEOUT_S):
                outcomes = await asyncio.gather(*reads, return_exceptions=True)
        except TimeoutError:
            return False
        return not any(isinstance(outcome, BaseException) for outcome in outcomes)


def _is_told_to_stop() -> bool:
    """Uvicorn's flag, found through its handler. One of our own would miss a signal during the imports."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return bool(getattr(server, "should_exit", False))


startup.require_secret_key()
application = _Api()
