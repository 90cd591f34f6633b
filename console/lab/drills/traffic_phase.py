"""The part of a run in which traffic flows and faults strike, and its account in the report.

Three threads share it. Only the one that sets faults and the one that calls `fetch` wait for the control
database, so measuring and the abort conditions go on while that is down.
"""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import UTC, datetime

from django.db import connection

from console.cluster.models import Event
from console.lab.drills import recovery
from console.lab.drills.elections import Elections
from console.lab.drills.objectives import reason_to_abort
from console.lab.drills.report import Mark, Report
from console.lab.drills.timeline import Timeline
from console.lab.drills.traffic import Reading, Traffic

_TICK_S = 0.1
_READ_EVERY_S = 0.5
# Reading a long history is work, and it shares the interpreter with the clients that it times.
_READING_SHARE = 0.05
_OVERTIME_S = 30
_QUOTA_OVERTIME_S = 180
_STRAGGLER_S = 1


class TrafficPhase:
    def __init__(self, report: Report, traffic: Traffic, timeline: Timeline, origin: float) -> None:
        self.interruption = ""
        self.is_recovered = True
        self._report = report
        self._traffic = traffic
        self._timeline = timeline
        self._began = datetime.fromtimestamp(origin, UTC)
        self._elections = Elections(timeline.now)
        self._events: list[recovery.EngineEvent] = []
        self._aborts: list[Mark] = []
        self._ended_at: float | None = None
        self._healed_at = 0.0

    def play(
        self, conditions: Mapping[str, float], stopped: Callable[[], str], heal: Callable[[], None]
    ) -> None:
        """Returns, or raises, with the faults healed and the traffic ended. `stopped` gives a reason to."""
        stop = threading.Event()

        def play() -> None:
            try:
                self._timeline.play(stop)
            finally:
                connection.close()

        with self._elections.watched(), ThreadPoolExecutor(1, thread_name_prefix="timeline") as thread:
            playing = thread.submit(copy_context().run, play)
            try:
                self.interruption = self._watch_until_over(
                    conditions, stopped, lambda: playing.done() and not playing.result()
                )
                if self.interruption:
                    self._aborts = [
                        {"at": round(self._timeline.now(), 3), "kind": "abort", "text": self.interruption}
                    ]
            finally:
                stop.set()
                self._healed_at = self._timeline.now()
                try:
                    # The timeline may be waiting for a control database that only healing brings back.
                    heal()
                    playing.exception()
                    heal()
                finally:
                    self._ended_at = self._timeline.now()
                    self._traffic.end()

    def fetch(self) -> None:
        self._traffic.fetch()
        self._timeline.fetch_ends()
        events = Event.objects.filter(at__gte=self._began, kind__in=("node", "failover"))
        self._events = [
            recovery.EngineEvent(
                (one.at - self._began).total_seconds(), one.kind, one.message, one.nodes, one.ranges
            )
            for one in events.exclude(level=Event.Level.INFO)
        ]

    def interference(self) -> str:
        return self._timeline.interference(self._healed_at)

    def update_report(self) -> Reading:
        now = self._ended_at or self._timeline.now()
        reading = self._traffic.read(now)
        elections = list(self._elections.seen)
        faults = [
            one.outcome | {"recovery": recovery.of_fault(one.outcome, one.hit, reading.waits, elections)}
            for one in self._timeline.played
        ]
        events = [one for one in self._events if one.at <= now]
        marks = recovery.marks(faults, events, elections, now) + self._aborts
        self._report.update(
            {
                "seconds": self._timeline.seconds,
                "series": reading.series,
                "totals": reading.totals,
                "faults": faults,
                "marks": sorted(marks, key=lambda mark: mark["at"]),
                "recovery": recovery.overall(reading.waits, faults),
            }
        )
        return reading

    def _watch_until_over(
        self, conditions: Mapping[str, float], stopped: Callable[[], str], is_played: Callable[[], bool]
    ) -> str:
        read_at = 0.0
        while not (reason := stopped()):
            time.sleep(_TICK_S)
            if (now := self._timeline.now()) < read_at:
                continue
            began = time.thread_time()
            reading = self.update_report()
            read_at = now + max(_READ_EVERY_S, (time.thread_time() - began) / _READING_SHARE)
            if tripped := reason_to_abort(conditions, reading.recent):
                return f"Aborted. {tripped}"
            if reading.has_ended:
                break
            if is_played() and now >= (end := max(self._timeline.seconds, self._timeline.calm_at)):
                # Ending in the middle of an outage would make it look shorter than it was.
                self.is_recovered = self._has_recovered(reading)
                if reading.is_short and now < end + _QUOTA_OVERTIME_S:
                    continue
                if self.is_recovered or now >= end + _OVERTIME_S:
                    break
        return reason

    def _has_recovered(self, reading: Reading) -> bool:
        calm_at = self._timeline.calm_at
        return not any(
            not wait.is_over and (wait.began_at <= calm_at or wait.seconds > _STRAGGLER_S)
            for wait in reading.waits
        )
