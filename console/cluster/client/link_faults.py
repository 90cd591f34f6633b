"""A process's copy of the faults that it carries out itself: on its links, feeds and wire endpoint."""

import math
import random
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from console.cluster.catalog import region_list
from console.cluster.fault_kinds import Family, kinds_of
from console.cluster.models import Fault, Process
from console.common.clock import SET_BACK_S
from console.common.database import in_control_database
from storeengine.items.schema import Table
from storeengine.nodes.link_faults import LinkFault

HEARTBEAT_S = 2.0
HEALED_CHECK_S = 0.1

# The launcher carries out a fault on the engine, but readers of indexes must know of it.
_LOADED = Q(kind__in=kinds_of(Family.NETWORK, Family.LAG, Family.API, Family.REGION)) | Q(
    settings__process="engine"
)
_LINK_KINDS = {*kinds_of(Family.NETWORK), "replica-lag"}


def healed_at() -> datetime:
    """When `ringside heal` last ran. It says so in a file, as the control database may be down."""
    seconds = 0.0
    if settings.RINGSIDE_DATA is not None:
        with suppress(OSError, ValueError):
            seconds = float((settings.RINGSIDE_DATA / "healed").read_text())
    return datetime.fromtimestamp(seconds if seconds < time.time() + SET_BACK_S else 0, UTC)


class LinkFaults:
    def __init__(self, role: str) -> None:
        self.listeners: list[Callable[[list[Fault]], object]] = []
        """Each is given every load, in the event loop, before the process says that it has the faults."""
        self.process_id = uuid.uuid4()
        self._process = Process(id=self.process_id, role=role)
        self._loaded: list[Fault] = []
        self._link_faults: dict[int, LinkFault] = {}
        self._on_links: Sequence[LinkFault] = ()
        self._healed_at = healed_at()
        self._next_healed_check = 0.0

    def is_in_force(self, fault: Fault) -> bool:
        if time.monotonic() >= self._next_healed_check:
            self._healed_at, self._next_healed_check = healed_at(), time.monotonic() + HEALED_CHECK_S
        # The end time is checked here, so that a fault ends even if nobody is left to say so.
        return self._healed_at < fault.started_at and timezone.now() < fault.ends_at

    def on_links(self) -> Sequence[LinkFault]:
        """The same sequence until a fault begins or ends."""
        if self._on_links and not all(map(self.is_in_force, self._loaded)):
            self._take(self._loaded)
        return self._on_links

    def stops_engine(self) -> bool:
        return any(fault.family is Family.PROCESS and self.is_in_force(fault) for fault in self._loaded)

    def index_lags_s(self, tables: Callable[[], Sequence[Table]]) -> dict[int, float]:
        """By index id, how long its feed is held back."""
        return {
            table.storage_id(index): fault.settings["delay_ms"] / 1000
            for fault in reversed(self._loaded)
            if fault.kind == "index-lag" and self.is_in_force(fault)
            for table in tables()
            if (table.sandbox, table.name) == (fault.sandbox, fault.settings["table"])
            and fault.settings.get("region") in (None, region_list.name_of(table.region))
            for index in table.definition.global_indexes
            if index.name == fault.settings["index"]
        }

    def region_delay_s(self, source: Table, target: Table) -> float:
        """How long faults hold back what one replica sends to another."""
        delay_s, ends = 0.0, [region_list.name_of(one.region) for one in (source, target)]
        for fault in self._loaded:
            is_near = fault.sandbox == source.sandbox and fault.family is Family.REGION
            if (
                is_near
                and fault.settings["region"] in ends[: 1 if fault.kind == "outage" else 2]
                and self.is_in_force(fault)
            ):
                delay_s = max(delay_s, fault.settings.get("delay_ms", math.inf) / 1000)
        return delay_s

    async def reload(self, _: str = "") -> None:
        """Load the faults, and record that this process has them."""
        # Announce first: a fault set between the load and a first announcement would not wait for us.
        if self._process._state.adding:
            await in_control_database(self._announce, [])
        unended = Fault.objects.filter(_LOADED, end_recorded=False)
        faults = await in_control_database(lambda: list(unended.filter(ends_at__gt=timezone.now())))
        self._take(faults)
        for listener in self.listeners:
            listener(faults)
        await in_control_database(self._announce, faults)

    def leave(self) -> None:
        Process.objects.filter(id=self._process.id).delete()

    def _take(self, faults: list[Fault]) -> None:
        self._loaded = list(filter(self.is_in_force, faults))
        # A fault that is known keeps its place in its sequence of draws.
        self._link_faults = {
            fault.id: self._link_faults.get(fault.id) or _link_fault(fault)
            for fault in self._loaded
            if fault.kind in _LINK_KINDS
        }
        self._on_links = tuple(self._link_faults.values())

    def _announce(self, faults: list[Fault]) -> None:
        # Or the end of a crash would wait for the dead engine to say that it has dropped it.
        self._process.link_faults = [fault.id for fault in faults if fault.family is not Family.PROCESS]
        self._process.seen_at = Now()
        self._process.save()


def _link_fault(fault: Fault) -> LinkFault:
    given = fault.settings
    return LinkFault(
        fault.kind,
        nodes=frozenset([fault.node] if fault.node else given.get("nodes", ())),
        zone=fault.zone,
        from_zone=given.get("from_zone", ""),
        delay_s=given.get("delay_ms", 0) / 1000,
        jitter_s=given.get("jitter_ms", 0) / 1000,
        probability=given.get("probability", 1),
        chance=random.Random(given.get("seed", fault.id)),
    )
