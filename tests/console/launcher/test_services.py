import asyncio
import os
import signal
import time

import psutil
import pytest

from console.common.launching.errors import LaunchError
from console.common.launching.protocol import ProcessFault
from console.launcher import processes, services
from console.launcher.faults import ProcessFaults
from console.launcher.logs import Log
from console.launcher.procfile import Command
from console.launcher.run import Run
from console.launcher.services import Service
from tests.support.waiting import wait_for

FORKS = "sh -c 'sleep 600 & wait'"


async def until(condition):
    return await asyncio.to_thread(wait_for, condition)


@pytest.fixture
def run(tmp_path):
    run = Run.draw(tmp_path)
    yield run
    run.clear_up()


@pytest.fixture
async def start(tmp_path, run):
    started = []

    def start(name, line):
        command = Command(line, tmp_path, f"{run.tag}/{name}", os.environ)
        started.append(Service(name, command, Log(tmp_path / f"{name}.log")))
        started[-1].start()
        return started[-1]

    yield start
    for service in started:
        await service.stop(signal.SIGKILL, grace_s=30)
        service.close()


@pytest.fixture
def family(tmp_path, run):
    """Wait for a service that runs FORKS to have both of its processes, and return them."""

    def both(name):
        found = processes.procfile_processes(f"{run.tag}/{name}", tmp_path)
        return len(found) == 2 and found

    return lambda name: until(lambda: both(name))


async def test_a_restart_ends_the_orphans_first(start, family, capsys):
    service = start("n1", FORKS)
    before = await family("n1")
    first = service.pid
    os.kill(first, signal.SIGKILL)
    await until(lambda: service.pid not in (None, first))
    assert not any(map(processes.is_alive, before))
    (line,) = capsys.readouterr().out.splitlines()
    assert "Restarting n1, which was ended by signal 9" in line


async def test_restarts_back_off(start, monkeypatch):
    delays = []
    sleep = asyncio.sleep

    async def record(delay_s):
        if delay_s != services.POLL_S:
            delays.append(delay_s)
        await sleep(0.01)

    monkeypatch.setattr(asyncio, "sleep", record)
    monkeypatch.setattr(services, "_STEADY_S", 600)
    start("api", "false")
    await until(lambda: len(delays) >= 8)
    assert delays[:8] == [0.25, 0.5, 1, 2, 4, 8, 10, 10]


async def test_a_crash_takes_one_node_and_no_namesake(start, family, tmp_path):
    nodes = {name: start(name, FORKS) for name in ("n1", "n10")}
    target, bystander = await family("n1"), await family("n10")
    await ProcessFaults(tmp_path / "faults.json", nodes).begin(
        ProcessFault(1, "crash", "n1", time.time() + 600)
    )
    assert not any(map(processes.is_alive, target))
    assert all(map(processes.is_alive, bystander))


async def test_a_node_returns_when_its_last_crash_ends(start, tmp_path, capsys):
    node = start("n1", FORKS)
    await until(lambda: node.pid)
    faults = ProcessFaults(tmp_path / "faults.json", {"n1": node})
    expiry = asyncio.create_task(faults.expire())
    await faults.begin(ProcessFault(1, "crash", "n1", time.time() + 600))
    await faults.begin(ProcessFault(2, "crash", "n1", time.time()))
    await until(lambda: len(faults.in_force) == 1)
    assert node.describe() == {"name": "n1", "state": "crashed", "pid": None, "deaths": 0}
    ends_at = time.time() + 0.5
    await faults.begin(ProcessFault(3, "crash", "n1", ends_at))
    faults.end(1)
    await until(lambda: node.pid)
    assert time.time() >= ends_at
    assert capsys.readouterr().out == ""
    expiry.cancel()


async def test_a_crash_of_an_unknown_node_is_not_recorded(tmp_path):
    with pytest.raises(LaunchError, match="no node named 'n9'"):
        await ProcessFaults(tmp_path / "faults.json", {}).begin(
            ProcessFault(1, "crash", "n9", time.time() + 600)
        )
    assert not (tmp_path / "faults.json").exists()


def are_stopped(family):
    return [process.status() == psutil.STATUS_STOPPED for process in family]


@pytest.mark.parametrize("ending", ["delete", "owner", "heal", "expire"])
async def test_a_freeze_takes_every_process_of_its_targets_until_it_ends(start, family, tmp_path, ending):
    nodes = {name: start(name, FORKS) for name in ("n1", "n2", "n10")}
    targets, bystander = await family("n1") + await family("n2"), await family("n10")
    faults = ProcessFaults(tmp_path / "faults.json", nodes)
    ends_at = time.time() + (0 if ending == "expire" else 600)
    await faults.begin(*(ProcessFault(1, "freeze", name, ends_at, owner="run:1") for name in ("n1", "n2")))
    faults.end_owned("run:2")
    assert all(are_stopped(targets))
    assert not any(are_stopped(bystander))
    assert nodes["n1"].describe()["state"] == "frozen"
    expiry = asyncio.create_task(faults.expire())
    if ending == "delete":
        faults.end(1)
    elif ending == "owner":
        faults.end_owned("run:1")
    elif ending == "heal":
        faults.end_all()
    await until(lambda: not any(are_stopped(targets)))
    assert all(map(processes.is_alive, targets))
    expiry.cancel()


@pytest.mark.parametrize("turns", [1, 3])
async def test_a_freeze_that_ends_while_it_begins_leaves_nothing_stopped(start, family, tmp_path, turns):
    faults = ProcessFaults(tmp_path / "faults.json", {"n1": start("n1", FORKS)})
    target = await family("n1")
    beginning = asyncio.create_task(faults.begin(ProcessFault(1, "freeze", "n1", time.time() + 600)))
    for _ in range(turns):
        await asyncio.sleep(0)
    faults.end(1)
    await beginning
    await until(lambda: not any(are_stopped(target)))


async def test_a_frozen_program_hears_that_it_is_to_stop(start, family):
    service = start("n1", FORKS)
    await family("n1")
    await service.freeze()
    await service.stop(signal.SIGTERM, grace_s=30)
    assert service.pid is None


async def test_a_flap_falls_and_returns_until_it_ends(start, tmp_path):
    node = start("n1", "sleep 600")
    faults = ProcessFaults(tmp_path / "faults.json", {"n1": node})
    expiry = asyncio.create_task(faults.expire())
    await faults.begin(ProcessFault(1, "flap", "n1", time.time() + 600, started_at=time.time(), period_s=0.6))
    first = await until(lambda: node.pid)
    await until(lambda: node.pid not in (None, first))
    await until(lambda: node.held_down)
    faults.end(1)
    assert not node.held_down
    assert node.deaths == 0
    expiry.cancel()
