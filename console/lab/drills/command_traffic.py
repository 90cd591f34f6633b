"""The traffic of a user's command. Its runner, on the user's side, executes it and tells how it is doing."""

import math
import time
from dataclasses import replace

from console.cluster.catalog.sandboxes.models import Sandbox
from console.data.sandboxes import lifecycle as sandbox_life
from console.lab.drills.application import Service
from console.lab.drills.models import Run
from console.lab.drills.report import Command
from console.lab.drills.traffic import Reading
from console.lab.drills.watching import Watching
from console.traffic.model.steps import is_work
from console.traffic.trails import lifecycle as trails

# Silence is counted in heartbeats, as the runner cannot be heard while the control database is down.
_SILENT_BEATS = 20


class CommandTraffic(Watching):
    # Its SDK retries, and only the trail can tell how long each call waited.
    _any_error_is_outage = False

    def __init__(self, run: Run, command: Command) -> None:
        """`command` is the report's, which this keeps up to date."""
        super().__init__(run.sandbox)
        self.is_sending = False
        self.service: Service | None = None
        """From the whole trail, once that is read. It then takes the place of the metrics."""
        self._run = run
        self._command = command
        self._heard_at: float | None = None
        self._silent_beats = 0

    @property
    def has_ended(self) -> bool:
        return self._command["status"] is not None

    @property
    def is_checked(self) -> bool:
        return not self._command["has_check"] or self._command["check_status"] is not None

    def has_begun(self) -> bool:
        """Whether it is sending, or has ended without."""
        has_ended, trail = self.has_ended, self._run.trail or 0
        if has_ended:
            trails.stop(trail)
        self.is_sending = any(any(map(is_work, one.patterns.values())) for one in trails.stretches(trail))
        return self.is_sending or has_ended

    def listen(self) -> None:
        """Call it with each heartbeat."""
        told = self._run.if_unfinished().values_list("told", flat=True).first()
        if told is None or told["at"] == self._heard_at:
            self._silent_beats += 1
            return
        self._heard_at, self._silent_beats = told["at"], 0
        self._command["was_stopped"], self._command["check_status"] = (
            told["was_stopped"],
            told["check_status"],
        )
        self._command["status"] = told["status"]

    def trouble(self) -> str:
        is_silent = self._silent_beats > _SILENT_BEATS
        return "The command's runner stopped, or lost the cluster." if is_silent else ""

    def clear_if_forsaken(self) -> None:
        """A runner that lives deletes the sandbox itself."""
        if self.trouble() and (sandbox := Sandbox.objects.filter(pk=self._run.sandbox).first()):
            sandbox_life.delete(sandbox)

    def begin(self) -> float:
        """At once, as the command is already at work."""
        self._origin = math.floor(time.time())
        return self._origin

    def read(self, until_s: float) -> Reading:
        has_ended = self.has_ended
        # Its last calls may be in a second that had only begun.
        reading = replace(super().read(math.ceil(until_s) if has_ended else until_s), has_ended=has_ended)
        if not (service := self.service):
            return reading
        totals = reading.totals.copy()
        totals["calls"], totals["errors"] = service.requests, service.errors
        totals["error_rate"] = service.errors / service.requests if service.requests else None
        return replace(reading, totals=totals, waits=service.waits)
