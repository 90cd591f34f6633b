"""Keeps a program running, except while a fault holds it down or freezes it."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import psutil

from console.common.launching.errors import LaunchError
from console.launcher import processes
from console.launcher.disks import Disk
from console.launcher.logs import Log
from console.launcher.processes import Process
from console.launcher.terminal import say

POLL_S = 0.05

_FIRST_DELAY_S = 0.25
_LONGEST_DELAY_S = 10.0
# A program that ran this long was not failing to start, so its delay begins anew.
_STEADY_S = 5.0


class Program(Protocol):
    def start(self, output: int) -> Process: ...

    def find(self) -> list[psutil.Process]:
        """All of its processes."""

    def kill(self) -> None:
        """SIGKILL all of its processes, and return once they are dead."""


class Service:
    def __init__(self, name: str, program: Program, log: Log, disk: Disk | None = None) -> None:
        """A `disk` that is found blank is set up afresh before the program starts."""
        self.name = name
        self.log = log
        self.deaths = 0
        self.held_down = False
        self.frozen = False
        self._stopped: list[psutil.Process] = []
        self._is_being_copied = False
        self._rolling_back: asyncio.Task[None] | None = None
        self._program = program
        self._disk = disk
        self._process: Process | None = None
        self._supervisor: asyncio.Task[None] | None = None
        # Keeps a start from overlapping a kill, which would take the new processes too.
        self._lock = asyncio.Lock()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process and self._process.poll() is None else None

    @property
    def is_held(self) -> bool:
        """Whether a fault keeps it from starting."""
        return self.held_down or self.frozen

    def describe(self) -> dict[str, Any]:
        pid = self.pid
        if pid is None and self.held_down:
            state = "crashed"
        elif self.frozen:
            state = "frozen"
        elif pid is not None:
            state = "running"
        else:
            state = "restarting" if self.deaths else "waiting"
        return {"name": self.name, "state": state, "pid": pid, "deaths": self.deaths}

    def start(self) -> None:
        self._supervisor = asyncio.create_task(self._supervise())

    async def hold_down(self) -> None:
        """Kill it, and leave it dead until `release`."""
        self.held_down = True
        await self.kill()

    async def wipe(self) -> None:
        """Like `hold_down`, and delete its files. Even an early `release` cannot start it on the old ones."""
        self.held_down = True
        await self.kill(then=self._disk.erase if self._disk else None)

    async def corrupt(self, *, rows: int, seed: int, is_silent: bool) -> None:
        """Like `hold_down`, and damage some of its rows."""
        # It needs the database driver, which every command would otherwise wait for.
        from console.launcher.damage import damage

        disk = self._own_disk()
        disk.require_files()
        self.held_down = True
        output = self.log.descriptor
        await self.kill(then=partial(damage, disk.server, output, rows=rows, seed=seed, is_silent=is_silent))

    async def copy_disk(self) -> None:
        """Keep its files as they are at one moment, for `roll_back`. A copy that is waiting already stays."""
        disk = self._own_disk()
        async with self._lock:
            if disk.copy.exists():
                return
            mirror = await asyncio.to_thread(disk.begin_copy)
            self._is_being_copied = True
            try:
                await self._stop_processes()
                await asyncio.to_thread(mirror.update)
            finally:
                self._is_being_copied = False
                if not self.frozen:
                    self.thaw()
            await asyncio.to_thread(disk.keep_copy, mirror)

    def roll_back(self) -> None:
        """Begin to kill it and put the copy of its files back, if there is one."""
        if self._disk is not None:
            self._rolling_back = asyncio.create_task(self._roll_back(self._disk))

    async def rolled_back(self) -> None:
        if (task := self._rolling_back) is not None and not task.done():
            await asyncio.shield(task)

    def release(self) -> None:
        self.held_down = False

    async def freeze(self) -> None:
        """SIGSTOP its processes until `thaw`. If it has none, or loses them, it is not started meanwhile."""
        self.frozen = True
        async with self._lock:
            await self._stop_processes()
        if not self.frozen:
            # The fault ended while they were being stopped.
            self.thaw()

    def thaw(self) -> None:
        self.frozen = False
        if not self._is_being_copied:
            stopped, self._stopped = self._stopped, []
            processes.send(stopped, signal.SIGCONT)

    async def kill(self, then: Callable[[], None] | None = None) -> None:
        """SIGKILL its processes, and call `then` before they can be started again."""
        async with self._lock:
            await self._kill_processes()
            if then is not None:
                await asyncio.to_thread(then)

    async def stop(self, number: signal.Signals, *, grace_s: float) -> None:
        """Ask it to end, for good, and wait a while. The caller kills what is left after that."""
        if self._supervisor is not None:
            self._supervisor.cancel()
        if self._process is not None:
            self._process.send_signal(number)
        self.thaw()
        try:
            async with asyncio.timeout(grace_s):
                await self._ended()
        except TimeoutError:
            say(f"{self.name} has not stopped within {grace_s:g} s, and will be killed. Log: {self.log.path}")

    def close(self) -> None:
        if self._supervisor is not None:
            self._supervisor.cancel()
        self.log.close()

    def _own_disk(self) -> Disk:
        if self._disk is None:
            raise LaunchError(f"{self.name} is not a node.")
        return self._disk

    async def _roll_back(self, disk: Disk) -> None:
        async with self._lock:
            if disk.copy.exists():
                await self._kill_processes()
                await asyncio.to_thread(disk.put_copy_back)
            await asyncio.to_thread(disk.sweep)

    async def _stop_processes(self) -> None:
        if self.pid is not None:
            # By its id too, as one that is very new, or was forked, does not show its tag.
            main = psutil.Process(self.pid)
            stopped = await asyncio.to_thread(processes.freeze, lambda: [main, *self._program.find()])
            self._stopped += stopped

    async def _kill_processes(self) -> None:
        await asyncio.to_thread(self._program.kill)
        if self._process is not None and self.pid is not None:
            # It does not show its tag.
            self._process.kill()
            await self._ended()
            await asyncio.to_thread(self._program.kill)
        self._process = None

    async def _supervise(self) -> None:
        delay_s = _FIRST_DELAY_S
        while True:
            started_at = time.monotonic()
            try:
                cause = await self._run_once()
            except (LaunchError, OSError) as error:
                cause = f"could not be started ({error})"
            if cause is None:
                await asyncio.sleep(POLL_S)
                continue
            if time.monotonic() - started_at >= _STEADY_S:
                delay_s = _FIRST_DELAY_S
            self.deaths += 1
            # Whoever waits for a first start gets to report its failure before this line is printed.
            await asyncio.sleep(delay_s)
            if not self.held_down:
                say(
                    f"{time.strftime('%H:%M:%S')} Restarting {self.name}, which {cause}. Log: {self.log.path}"
                )
            delay_s = min(delay_s * 2, _LONGEST_DELAY_S)

    async def _run_once(self) -> str | None:
        """Run it until it ends. Return how it did, or None if a fault is the reason."""
        async with self._lock:
            if self._disk is not None and not self.is_held:
                await self._disk.prepare()
            if self.is_held:
                return None
            process = self._process = self._program.start(self.log.descriptor)
        await self._ended()
        # A kill that is still under way must finish first, or it would pass for a death.
        async with self._lock:
            was_held_down = self.held_down or self._process is None
        await self.kill()
        return None if was_held_down else _how_it_ended(process.poll() or 0)

    async def _ended(self) -> None:
        while (pid := self.pid) is not None:
            await _exit_or_pause(pid)


async def _exit_or_pause(pid: int) -> None:
    """Wait for a process to exit, where the system can announce that, and otherwise for a moment."""
    try:
        descriptor = os.pidfd_open(pid)
    except (AttributeError, OSError):
        await asyncio.sleep(POLL_S)
        return
    loop, exited = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, exited.set)
    try:
        await exited.wait()
    finally:
        loop.remove_reader(descriptor)
        os.close(descriptor)


def _how_it_ended(status: int) -> str:
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
