"""Puts a whole pytest process in a sandbox, and takes over the running of its tests."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import boto3
import pytest

from pytest_ringside import choosing
from pytest_ringside.accepted import FILE_NAME, find_accepted, read_accepted
from pytest_ringside.cluster import Cluster
from pytest_ringside.errors import RestError, RingsideError
from pytest_ringside.rest import Rest
from pytest_ringside.shaking import telling
from pytest_ringside.shaking.calls import Watcher
from pytest_ringside.shaking.runs import Runs, Settings
from pytest_ringside.throwaway import hosting
from pytest_ringside.variables import confined
from pytest_ringside.workers import SANDBOX_PREFIX

_MAX_SECONDS = 86_400
_OUTSIDE = "ringside_outside"
_LISTINGS = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "cacheshow")
_NO_VERDICT = 2
"""As from `ringside shake`."""


@contextmanager
def shaking(config: pytest.Config, options: Namespace) -> Iterator["Shaker"]:
    folder = config.invocation_params.dir
    settings = _settings(options, folder)
    # Tests of a cluster's default sandbox get a new one, since they are reset.
    wish = choosing.Wish.of(options, folder, None, resets=True)
    if "PYTEST_XDIST_WORKER" in os.environ and os.getenv("AWS_ACCESS_KEY_ID", "").startswith(SANDBOX_PREFIX):
        # It has been given a copy of the first process's sandbox.
        wish = replace(wish, nodes=None, data=None, attach=True)
    with ExitStack() as stack:

        def host() -> Path:
            made = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pytest-ringside-")))
            stack.enter_context(hosting(made))
            return made

        # If the cluster has gone by the end, the tests have said so.
        leaving = ExitStack()
        cluster = leaving.enter_context(choosing.chosen(wish, host))
        stack.callback(_close_quietly, leaving)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        variables = confined(os.environ, cluster.variables)
        for name in os.environ.keys() - variables.keys():
            patch.delenv(name)
        for name, value in variables.items() - os.environ.items():
            patch.setenv(name, value)
        # boto3.client() keeps the credentials that it first found.
        patch.setattr(boto3, "DEFAULT_SESSION", None)
        watcher = Watcher(cluster.endpoint_url, cluster.url)
        stack.enter_context(watcher.installed())
        shaker = Shaker(config, cluster, watcher, settings)
        config.pluginmanager.register(shaker, "ringside-shake")
        yield shaker


class Shaker:
    """A plugin that is registered only for a run that shakes."""

    def __init__(self, config: pytest.Config, cluster: Cluster, watcher: Watcher, settings: Settings) -> None:
        self.cluster = cluster
        self._config = config
        self._watcher = watcher
        self._settings = settings
        self._runs: Runs | None = None
        self._items: list[pytest.Item] = []
        self._told: list[Any] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """A worker's tests may set faults on nodes, as they may when they are not shaken."""
        if node.gateway.spec.popen:
            node.workerinput[_OUTSIDE] = self.cluster.outside.token, str(self.cluster.data or "")

    def pytest_sessionstart(self) -> None:
        if given := getattr(self._config, "workerinput", {}).get(_OUTSIDE):
            token, data = given
            self.cluster.data = Path(data) if data else None
            # Under `ringside run`, it is only the token of another sandbox.
            if choosing.own_sandbox(outside := Rest(self.cluster.url, token)) is None:
                self.cluster.outside = outside

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._items = session.items

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        if not isinstance(item, pytest.Function) or self._config.getoption("setuponly", False):
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self._runs = Runs(
            item, self.cluster, self._watcher, self._settings, is_save_wanted=self._is_save_wanted
        )
        try:
            self._runs.make(nextitem)
        finally:
            self._runs = None
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, object, object]:
        __tracebackhide__ = True
        if self._runs is None:
            return (yield)
        with self._runs.setting_up(is_wide=request.node is not self._runs.item):
            return (yield)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool | None:
        """A run under a fault has a limit of its own, and pytest-timeout's may end the whole process."""
        return True if self._runs and self._runs.is_rerunning else None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._runs:
            self._runs.note_report()
        if told := getattr(report, telling.MEMBER, None):
            self._told.append(told)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A run that has judged nothing is not green. Only the first process of xdist knows."""
        is_listing = any(self._config.getoption(name, False) for name in _LISTINGS)
        if is_listing or self._settings.repeat or hasattr(self._config, "workerinput"):
            return
        if session.exitstatus == pytest.ExitCode.OK and not any(one["is_judged"] for one in self._told):
            session.exitstatus = _NO_VERDICT

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._config.getoption("collectonly"):
            terminalreporter.section("Ringside shake")
            for line in telling.summary(self._told, is_repeat=self._settings.repeat is not None):
                terminalreporter.line(line)

    @cached_property
    def _is_save_wanted(self) -> bool:
        return any("ringside_sandbox" in getattr(item, "fixturenames", ()) for item in self._items)


def _settings(options: Namespace, folder: Path) -> Settings:
    if not 1 <= options.ringside_shake_seconds <= _MAX_SECONDS:
        raise RingsideError(f"--ringside-shake-seconds must be from 1 to {_MAX_SECONDS}.")
    if options.ringside_shake_repeat == "":
        raise RingsideError("--ringside-shake-repeat needs the name of a run, as a finding shows it.")
    named = options.ringside_shake_accepted
    file = find_accepted(folder) if named is None else folder / named
    shown = os.path.relpath(file, folder) if file else FILE_NAME
    return Settings(options.ringside_shake_seconds, read_accepted(file), shown, options.ringside_shake_repeat)


def _close_quietly(stack: ExitStack) -> None:
    with suppress(RestError):
        stack.close()
