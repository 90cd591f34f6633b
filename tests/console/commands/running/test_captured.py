"""Commands that run away from the terminal, and all that they start."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from console.commands.running.captured import Capturer
from console.launcher.processes import is_alive
from tests.support.waiting import wait_for

LONG_S = 120
# A child that holds the output, and a daemon with no parent, session or variable of the run's.
FORKS = """
sleep 300 & echo $! > child
(env -i setsid sh -c 'echo $$ > daemon; exec sleep 300' &)
until [ -s daemon ]; do sleep 0.01; done
echo $$ > leader
"""


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(script, limit_s=LONG_S, capturer=None):
    return (capturer or Capturer()).run(["sh", "-c", script], os.environ, limit_s)


def forked(folder):
    wait_for(lambda: (folder / "leader").exists() and (folder / "leader").read_text(), 60)
    return [int((folder / name).read_text()) for name in ("child", "daemon", "leader")]


def test_it_gives_the_status_and_the_end_of_the_output():
    done = shell(r"cat; seq 100000; printf 'a\0b\377c' >&2; exit 3")
    assert done.status == 3
    assert done.output.endswith("99999\n100000\nabc")
    assert len(done.output) < 20_000


@pytest.mark.parametrize("name", ["TERM", "INT", "PIPE"])
def test_the_command_may_signal_its_own_group(name):
    number = signal.Signals[f"SIG{name}"]
    # A shell that started the tests in the background has them ignore SIGINT.
    before = signal.signal(number, lambda *_: None)
    try:
        assert shell(f"kill -{name} 0").status == -number
    finally:
        signal.signal(number, before)


def test_a_command_that_cannot_be_run_says_so():
    done = Capturer().run(["./absent"], os.environ, LONG_S)
    assert (done.status, done.output) == (127, "./absent cannot be run: No such file or directory.\n")


def test_one_that_hangs_is_stopped_at_its_limit():
    assert shell("sleep 300", limit_s=0.1).status is None


def test_nothing_outlives_a_command_that_forks(tmp_path):
    assert shell(FORKS).status == 0
    assert not any(map(psutil.pid_exists, forked(tmp_path)))


def test_stopping_ends_even_what_ignores_sigterm_and_spares_other_runs(tmp_path):
    capturer, other = Capturer(), Capturer()
    with ThreadPoolExecutor() as threads:
        try:
            spared = threads.submit(shell, "until [ -e go ]; do sleep 0.1; done", capturer=other)
            stopped = threads.submit(shell, f"trap '' TERM; {FORKS} wait", capturer=capturer)
            pids = forked(tmp_path)
        finally:
            capturer.stop()
        try:
            assert stopped.result().status is None
            assert not any(map(psutil.pid_exists, pids))
        finally:
            (tmp_path / "go").touch()
        assert spared.result().status == 0


def test_nothing_outlives_a_killed_runner(tmp_path):
    program = f"import os, sys, {Capturer.__module__} as c; c.Capturer().run(sys.argv[1:], os.environ, 300)"
    with subprocess.Popen([sys.executable, "-c", program, "sh", "-c", f"{FORKS} wait"]) as runner:
        try:
            processes = [*map(psutil.Process, forked(tmp_path)), *psutil.Process(runner.pid).children()]
        finally:
            runner.kill()
    wait_for(lambda: not any(map(is_alive, processes)), 60)
