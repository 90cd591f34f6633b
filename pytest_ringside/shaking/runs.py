"""One test's runs.

The first is the ordinary one, and is what pytest reports. The sandbox is saved, and the shake is begun, only
when that run is about to send something. The last has no faults, and leaves the data that later tests find.
"""

import inspect
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pytest

from pytest_ringside.cluster import Cluster
from pytest_ringside.errors import RingsideError
from pytest_ringside.remote_shake import RemoteShake
from pytest_ringside.shaking.calls import Call, Watcher, hurried_retries, spared
from pytest_ringside.shaking.limits import Limit
from pytest_ringside.shaking.phases import When, run_phase, unrecorded
from pytest_ringside.shaking.telling import Outcome, attach, repeat_command

_OUTPUT_CHARACTERS = 4000
_LEAST_PATIENCE_S = 30.0
_OWN_FAULTS = "It sets faults of its own."


@dataclass(frozen=True)
class Settings:
    seconds: float
    accepted: list[str]
    accepted_file: str
    repeat: str | None


class Runs:
    def __init__(
        self,
        item: pytest.Function,
        cluster: Cluster,
        watcher: Watcher,
        settings: Settings,
        *,
        is_save_wanted: bool,
    ) -> None:
        """`is_save_wanted` is whether any test of the session has `ringside_sandbox`."""
        self.item = item
        self.is_rerunning = False
        self._cluster = cluster
        self._watcher = watcher
        self._settings = settings
        self._is_save_wanted = is_save_wanted
        self._resets_itself = "ringside_sandbox" in item.fixturenames
        self._stage: Literal["before", "wide", "fixtures", "body"] = "before"
        self._has_sent = False
        self._excuse = ""
        self._error: RingsideError | None = None
        self._stack = ExitStack()
        self._shake: RemoteShake | None = None
        self._first_run: Any = None
        self._first_limit = Limit()
        self._began = 0.0
        self._patience_s = _LEAST_PATIENCE_S

    def make(self, nextitem: pytest.Item | None) -> None:
        item, log, began = self.item, self.item.ihook.pytest_runtest_logreport, time.monotonic()
        with self._stack:
            self._watcher.before_sending, self._watcher.has_started_process = self._before_sending, False
            self._stack.callback(setattr, self._watcher, "before_sending", None)
            log(report=(setup := run_phase(item, "setup", may_debug=True)))
            if setup.passed:
                report, calls = self._first_body()
                self._patience_s += 5 * (time.monotonic() - began)
                try:
                    outcome = self._go_on(report, calls)
                except RingsideError as error:
                    outcome = Outcome("broken", str(error))
                self._stack.close()
                attach(item, report, outcome, self._settings.accepted_file)
                log(report=report)
        if item.session.shouldfail or item.session.shouldstop:
            nextitem = None
        log(report=run_phase(item, "teardown", may_debug=True, nextitem=nextitem))

    @contextmanager
    def setting_up(self, *, is_wide: bool) -> Iterator[None]:
        """Around each fixture. pytest sets up the wider ones first, unless one is asked for late."""
        stage = self._stage
        if is_wide:
            self._stage = "wide"
        elif stage == "before":
            self._stage = stage = "fixtures"
        try:
            yield
        finally:
            self._stage = stage

    def note_report(self) -> None:
        if self._stage == "body":
            self._excuse = "It has subtests, whose results cannot be held back."

    def _before_sending(self) -> None:
        if self._stage == "wide" and self._has_sent:
            self._excuse = "It asks late for a wider fixture, whose data a reset would remove."
        if self._stage in ("before", "wide") or self._excuse or self._error or self._shake:
            return
        try:
            if not self._has_sent:
                self._has_sent = True
                self._save()
            if self._stage == "body" and not self._excuse:
                self._begin()
        except RingsideError as error:
            # The test's own code must not meet it.
            self._error = error

    def _save(self) -> None:
        if not (self._resets_itself or self._settings.repeat or self._yields_to_own_save()):
            self._cluster.inside.call("POST", f"sandboxes/{self._cluster.sandbox_id}/save/")

    def _yields_to_own_save(self) -> bool:
        """A sandbox has only one save."""
        if self._cluster.is_saved and self._is_save_wanted and not self._resets_itself:
            self._excuse = "Other tests need the sandbox's save. Give this one `ringside_sandbox` too."
        return bool(self._excuse)

    def _begin(self) -> None:
        settings, rest = self._settings, self._cluster.inside
        if any(fault["family"] == "api" for fault in rest.each("faults/")):
            self._excuse = _OWN_FAULTS
            return
        body = {
            "name": self.item.nodeid[-200:],
            "seconds": settings.seconds,
            "accepted": settings.accepted,
            "repeat": repeat_command(self.item),
            "in_place": True,
        }
        if settings.repeat is not None:
            body["only"] = settings.repeat
        shake = self._stack.enter_context(RemoteShake.start(rest, body).attended())
        if not (run := shake.ask_for_run()["run"]):
            raise RingsideError("The shake was stopped before its first run.")
        self._shake, self._first_run, self._began = shake, run, time.monotonic()
        if not self._is_debugged:
            # A slow test that has only reached out to something else is none of our business.
            self._first_limit.start(run["limit_s"], lambda: bool(self._watcher.calls))

    def _first_body(self) -> tuple[pytest.TestReport, list[Call]]:
        faults = self._cluster.faults_started
        self._stage = "body"
        with self._noting() as calls, ExitStack() as stack:
            if self._settings.repeat:
                stack.enter_context(hurried_retries())
            report = run_phase(self.item, "call", self._first_limit, may_debug=True)
        self._stage, self._watcher.before_sending = "before", None
        if self._cluster.faults_started != faults:
            self._excuse = _OWN_FAULTS
        return report, list(calls.values())

    def _go_on(self, first: pytest.TestReport, calls: list[Call]) -> Outcome | None:
        """None if there is nothing to say. The test is left set up, as it was found."""
        shake, is_repeat = self._shake, self._settings.repeat is not None
        if self._error:
            raise self._error
        is_passed = first.passed and not hasattr(first, "wasxfail")
        if shake is None or not (is_repeat or (is_passed and not self._yields_to_own_save())):
            if shake:
                shake.delete()
            is_excused = is_passed and self._excuse and (calls or self._watcher.has_started_process)
            return Outcome("excused", self._excuse) if is_excused else None
        self._finish(shake, self._first_run, first, calls, self._first_limit)
        if is_repeat:
            shake.ask_for_run()
            return Outcome("repeated", shake.report()["summary"])
        if (report := shake.report())["state"] != "ended":
            return self._rerun(shake)
        if not calls:
            # It reached out, but not to the sandbox.
            shake.delete()
            return None
        return Outcome("shaken", report=report)

    def _rerun(self, shake: RemoteShake) -> Outcome:
        self.is_rerunning = True
        if cancel := getattr(self.item.ihook, "pytest_timeout_cancel_timer", None):
            # pytest-timeout allows for one run.
            cancel(item=self.item)
        with unrecorded(self.item):
            is_first = True
            while True:
                teardown = self._patiently("teardown", nextitem=self.item.parent)
                if not self._resets_itself:
                    self._cluster.reset()
                if not (setup := self._patiently("setup")).passed:
                    return Outcome("unrepeatable", f"Its set-up failed when run again: {_crash(setup)}")
                # After a fault, a fixture may well trip over what the test left undone.
                is_unsound = teardown.failed and is_first
                if is_unsound or not (run := shake.ask_for_run()["run"]):
                    break
                is_first = False
                self._shaken_body(shake, run)
            last = self._patiently("call")
        if is_unsound:
            return Outcome("unrepeatable", f"Its tear-down failed: {_crash(teardown)}")
        report = shake.report()
        if not last.passed and report["verdict"] != "failed":
            return Outcome("unrepeatable", f"It failed when run again with no faults: {_crash(last)}")
        return Outcome("shaken", report=report)

    def _shaken_body(self, shake: RemoteShake, run: Mapping[str, Any]) -> None:
        limit, self._began = Limit(), time.monotonic()
        with self._noting() as calls, hurried_retries(), pytest.MonkeyPatch.context() as patch:
            # Only for other processes' sake. A client of this one might keep them for good.
            for name, value in run["defaults"].items() if self._watcher.has_started_process else ():
                patch.setenv(name, os.environ.get(name, value))
            limit.start(run["limit_s"])
            report = run_phase(self.item, "call", limit)
        self._finish(shake, run, report, list(calls.values()), limit)

    def _finish(
        self,
        shake: RemoteShake,
        run: Mapping[str, Any],
        report: pytest.TestReport,
        calls: list[Call],
        limit: Limit,
    ) -> None:
        output = "" if report.passed else f"{_crash(report)}\n"
        test = getattr(inspect.unwrap(self.item.function), "__code__", None)
        ending = {
            "status": None if limit.was_reached else int(not report.passed),
            # A fixture may have stopped or moved the clock.
            "seconds": min(max(time.monotonic() - self._began, 0), run["limit_s"]),
            "output": output[:_OUTPUT_CHARACTERS].replace("\0", "").encode(errors="replace").decode(),
            "callers": {call.id: line for call in calls if (line := self._line_of(call))},
            "spared": spared(calls, self.item.path, test),
        }
        shake.finish_run(run, ending)

    def _line_of(self, call: Call) -> str:
        if call.code is None:
            return ""
        file = Path(call.code.co_filename)
        with suppress(ValueError):
            file = file.relative_to(self.item.config.rootpath)
        return f"{file}:{call.line} in {call.code.co_name}"[-500:]

    def _patiently(self, when: When, **given: Any) -> pytest.TestReport:
        (limit := Limit()).start(self._patience_s)
        return run_phase(self.item, when, limit, **given)

    @contextmanager
    def _noting(self) -> Iterator[dict[str, Call]]:
        self._watcher.calls = {}
        try:
            yield self._watcher.calls
        finally:
            self._watcher.calls = None

    @property
    def _is_debugged(self) -> bool:
        return any(self.item.config.getoption(name, False) for name in ("usepdb", "trace"))


def _crash(report: pytest.TestReport) -> str:
    if crash := getattr(report.longrepr, "reprcrash", None):
        return f"{Path(crash.path).name}:{crash.lineno}: {crash.message}"
    return report.longreprtext
