"""The faults that act on processes. They are kept on disk, so they outlast a restart of the launcher.

Faults of other kinds are noted too, with no target, so that they can be listed without the control database.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from console.common.launching.errors import LaunchError
from console.common.launching.protocol import ProcessFault
from console.launcher.files import read_json, write_json
from console.launcher.services import POLL_S, Service

_IDLE_POLL_S = 0.25


@dataclass(frozen=True)
class Effect:
    """What a kind of fault does to its target."""

    begin: Callable[[Service, ProcessFault], Awaitable[None]]
    end: Callable[[Service], None]
    carry_on: Callable[[Service, ProcessFault], Awaitable[None]] | None = None
    """What a later launcher does in place of `begin`, if that must not be repeated."""


def _hold_down(service: Service, _: ProcessFault) -> Awaitable[None]:
    return service.hold_down()


def _corrupt(service: Service, fault: ProcessFault) -> Awaitable[None]:
    return service.corrupt(rows=fault.rows, seed=fault.seed, is_silent=fault.silent)


async def _leave_alone(*_: object) -> None:
    pass


EFFECTS = {
    "crash": Effect(_hold_down, Service.release),
    "flap": Effect(_hold_down, Service.release),
    "freeze": Effect(lambda service, _: service.freeze(), Service.thaw),
    "wipe": Effect(lambda service, _: service.wipe(), Service.release),
    "corrupt": Effect(_corrupt, Service.release, carry_on=_hold_down),
    "roll-back": Effect(lambda service, _: service.copy_disk(), Service.roll_back, carry_on=_leave_alone),
}


def _acts_at(fault: ProcessFault, now: float) -> bool:
    is_resting = fault.period_s and (now - fault.started_at) % fault.period_s >= fault.period_s / 2
    return bool(fault.target) and fault.kind in EFFECTS and not is_resting


def read_faults(path: Path) -> list[ProcessFault]:
    """The recorded faults that have not reached their end."""
    try:
        faults = [ProcessFault(**entry) for entry in (read_json(path) or {}).get("faults", [])]
        return [fault for fault in faults if fault.ends_at > time.time()]
    except TypeError as error:
        raise LaunchError(f"{path} is damaged. `ringside heal` resets it.") from error


class ProcessFaults:
    def __init__(self, path: Path, services: Mapping[str, Service]) -> None:
        """`services` are the possible targets. The caller keeps the mapping current."""
        self.in_force = read_faults(path)
        self._path = path
        self._services = services
        self._acting: set[ProcessFault] = set()
        self._inherited = set(self.in_force)

    async def take_over(self) -> None:
        """Carry on an earlier launcher's faults, and finish the roll-backs that have ended since."""
        await self.resume()
        waiting = {fault.target for fault in self._acting if fault.kind == "roll-back"}
        for name in self._services.keys() - waiting:
            self._services[name].roll_back()
        await self.settle()

    async def settle(self) -> None:
        """Wait for what the faults that have ended had still to do."""
        await asyncio.gather(*(service.rolled_back() for service in self._services.values()))

    async def begin(self, *parts: ProcessFault) -> None:
        for part in parts:
            if part.target and part.kind not in EFFECTS:
                raise LaunchError(f"The launcher has no fault {part.kind!r}.")
            if part.target and part.target not in self._services:
                raise LaunchError(f"The launcher runs no node named {part.target!r}.")
        ids = {part.id for part in parts}
        self._record([*(other for other in self.in_force if other.id not in ids), *parts])
        await self.resume()

    def end(self, fault_id: int) -> None:
        self._record([fault for fault in self.in_force if fault.id != fault_id])

    def end_owned(self, owner: str) -> None:
        self._record([fault for fault in self.in_force if fault.owner != owner])

    def end_all(self) -> None:
        self._record([])

    async def resume(self) -> None:
        """Put into effect what should act and does not: new faults, flaps, and an earlier launcher's."""
        now = time.time()
        due = [fault for fault in self.in_force if _acts_at(fault, now) and fault not in self._acting]
        self._acting.update(due)
        await asyncio.gather(*map(self._act, due))

    async def expire(self) -> None:
        """End each fault on time, for ever. Nothing is written, so a full disk cannot prolong one."""
        while True:
            await asyncio.sleep(POLL_S if self.in_force else _IDLE_POLL_S)
            self._keep([fault for fault in self.in_force if fault.ends_at > time.time()])
            # A flap whose processes were slow to die is no reason to stop ending faults.
            with suppress(TimeoutError):
                await self.resume()

    async def _act(self, fault: ProcessFault) -> None:
        # It may have been ended before this task got its turn, and then nothing would undo it.
        if fault in self._acting and fault.target in self._services:
            effect = EFFECTS[fault.kind]
            act = effect.carry_on if effect.carry_on and fault in self._inherited else effect.begin
            await act(self._services[fault.target], fault)

    def _record(self, faults: list[ProcessFault]) -> None:
        write_json(self._path, {"faults": [asdict(fault) for fault in faults]})
        self._keep(faults)

    def _keep(self, faults: list[ProcessFault]) -> None:
        self.in_force, now = faults, time.time()
        before, self._acting = (
            self._acting,
            {one for one in faults if one in self._acting and _acts_at(one, now)},
        )
        # A node that is both crashed and wiped returns with the end of the later fault.
        for end, target in _endings(before) - _endings(self._acting):
            if target in self._services:
                end(self._services[target])


def _endings(faults: set[ProcessFault]) -> set[tuple[Callable[[Service], None], str]]:
    return {(EFFECTS[fault.kind].end, fault.target) for fault in faults}
