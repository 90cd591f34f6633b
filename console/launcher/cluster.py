"""A running cluster: what starts in which order, and how it stops."""

import asyncio
import http.client
import signal
import time
from collections import ChainMap
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from console.common import waiting
from console.common.launching import protocol
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import ProcessFault
from console.common.region_names import DEFAULT_HOME
from console.launcher.addresses import Addresses
from console.launcher.environment import client_exports, cluster_settings, process_environment
from console.launcher.faults import ProcessFaults
from console.launcher.files import write_text
from console.launcher.folder import DataFolder
from console.launcher.installation import Installation
from console.launcher.logs import Log
from console.launcher.new_servers import make_cluster, make_empty
from console.launcher.nodes import Nodes
from console.launcher.postgres import Server, add_page_checksums
from console.launcher.procfile import Command, read_procfile
from console.launcher.run import Run
from console.launcher.services import POLL_S, Program, Service
from console.launcher.spares import adopting
from console.launcher.step_runner import StepRunner
from console.launcher.terminal import say

# The Procfile's four, and room for more `api` processes and for commands.
_MAX_PROCESSES = 16
_CONNECTIONS_PER_NODE = 8
_CONNECTIONS_TO_CONTROL = 16
_SPARE_CONNECTIONS = 8

_START_TIMEOUT_S = 120.0
_SLOW_START_S = 15.0
_EAGER_POLL_S = 0.02
_LOOK_AT_RANGES_S = 2.0
_PROCESS_GRACE_S = 4.0
_SERVER_GRACE_S = 10.0


@dataclass(frozen=True)
class Plan:
    folder: DataFolder
    installation: Installation
    addresses: Addresses
    zones_by_node: dict[str, str]
    any_key: bool
    demo: bool
    regions: Sequence[str] = (DEFAULT_HOME,)
    """The home Region, and those to add."""


class Cluster:
    def __init__(self, plan: Plan, run: Run, ask_to_stop: Callable[[], None]) -> None:
        self._ask_to_stop = ask_to_stop
        self._plan = plan
        self._run = run
        self.settings = cluster_settings(
            run,
            plan.addresses,
            plan.folder.credentials(),
            control_url=self._server("control").url(),
            any_key=plan.any_key,
            home=plan.regions[0],
        )
        self._environment = process_environment(self.settings)
        self._control = self._service("control", self._server("control"))
        self._nodes = Nodes(plan.folder, self._server)
        self._commands = {
            name: Command(line, plan.folder.path, f"{run.tag}/{name}", self._environment)
            for name, line in read_procfile().items()
        }
        self._processes = {name: self._service(name, command) for name, command in self._commands.items()}
        targets = ChainMap(self._nodes.services, self._processes, {"control": self._control})
        self._faults = ProcessFaults(plan.folder.faults, targets)
        self._is_ready = False
        self.regions = plan.regions

    async def serve(self, when_ready: Callable[[], Awaitable[None]]) -> None:
        """Start everything and keep it running until cancelled. Call `stop` afterwards, in every case."""
        with ExitStack() as stack, ExitStack() as starting:
            # First, as Python then loads while the databases are made and started.
            steps = starting.enter_context(self._step_runner())
            await self._make_databases()
            await self._faults.take_over()
            stack.enter_context(closing(await protocol.serve(self._run.launcher_socket, self._answer)))
            duties = [
                asyncio.create_task(duty) for duty in (self._faults.expire(), self._nodes.watch_disks())
            ]
            for duty in duties:
                stack.callback(duty.cancel)
            await self._start(steps)
            starting.close()
            await when_ready()
            self._is_ready = True
            await asyncio.gather(*duties)

    async def stop(self) -> None:
        """Stop the processes, then the databases that they use. `Run.clear_up` kills what does not comply."""
        try:
            await _stop(self._processes.values(), signal.SIGTERM, _PROCESS_GRACE_S)
            # PostgreSQL's fast shutdown, which does not wait for clients.
            await _stop(self._databases(), signal.SIGINT, _SERVER_GRACE_S)
        finally:
            for service in self._services():
                service.close()

    @contextmanager
    def _step_runner(self) -> Iterator[StepRunner]:
        with adopting() as can_adopt:
            spares = [
                spare
                for name, command in self._commands.items()
                if can_adopt and (spare := command.order_spare(name, self._processes[name].log.descriptor))
            ]
            tag = f"{self._run.tag}/start"
            with closing(StepRunner(self._plan.folder, tag, self._environment, spares)) as steps:
                yield steps

    async def _make_databases(self) -> None:
        folder, installation = self._plan.folder, self._plan.installation
        servers = [folder.control, *(folder.nodes / name for name in self._plan.zones_by_node)]
        await asyncio.gather(*(add_page_checksums(installation, path) for path in servers if path.exists()))
        missing = [path for path in servers if not path.exists()]
        if folder.control in missing:
            await make_cluster(
                self._server("control"), missing[1:], folder.logs / "start.log", self._environment
            )
        elif missing:
            await make_empty(installation, missing)

    async def _start(self, steps: StepRunner) -> None:
        plan = self._plan
        for service in self._databases():
            service.start()
        await self._wait("the databases", self._databases_are_up, vital=[self._control])
        nodes = self._nodes.describe()
        self.regions = await steps.run("prepare", nodes=nodes, demo=plan.demo, regions=plan.regions)
        for service in self._processes.values():
            service.start()
        vital = [self._processes[name] for name in ("web", "api", "engine")]
        if await self._wait_for_ranges(steps, vital) and plan.demo:
            await steps.run("install_demo")
        await self._wait("the console", lambda: self._answers(plan.addresses.port, "/healthz"), vital)
        # Read again, as the start replaces any that were revoked.
        credentials = plan.folder.credentials()
        write_text(plan.folder.env, client_exports(self.settings, credentials, url=plan.addresses.url))

    async def _wait_for_ranges(self, steps: StepRunner, vital: list[Service]) -> bool:
        """Wait for every range that can come to serve. Returns whether that is all of them."""
        since, next_look_at = time.time(), time.monotonic() + _LOOK_AT_RANGES_S

        async def look() -> Any:
            nodes = self._nodes.services.values()
            broken = [node.name for node in nodes if node.deaths and not self._nodes.is_ready(node.name)]
            return await steps.run("look_at_ranges", broken=broken, since=since)

        async def they_serve() -> bool:
            nonlocal next_look_at
            if await self._answers(self._plan.addresses.api_port, "/readyz"):
                return True
            # A fault may hold the control database down, and then only waiting helps.
            if time.monotonic() < next_look_at or self._control.is_held:
                return False
            next_look_at = time.monotonic() + _LOOK_AT_RANGES_S
            seen = await look()
            return bool(seen["stranded"] and seen["others_serve"])

        await self._wait("every range", they_serve, vital)
        seen = {"stranded": 0} if self._control.is_held else await look()
        if seen["stranded"]:
            say(
                f"{seen['stranded']} of {seen['ranges']} ranges cannot serve, as most of their nodes have "
                "lost their disks or do not start. See `ringside status` and `ringside rebuild`."
            )
        return not seen["stranded"]

    async def _wait(
        self, subject: str, condition: Callable[[], Awaitable[bool]], vital: list[Service]
    ) -> None:
        async def is_met() -> bool:
            answer = await condition()
            for service in vital:
                if service.deaths:
                    raise service.log.failure(f"{service.name} did not start")
            return answer

        async def is_met_or_held() -> bool:
            return await is_met() or bool(self._faults.in_force)

        if await waiting.until_async(is_met, _SLOW_START_S, every_s=_EAGER_POLL_S):
            return
        say(f"Still waiting for {subject}. `ringside status` shows processes and faults.")
        # The time starts again for as long as a fault is in force.
        while not await waiting.until_async(is_met, POLL_S, every_s=POLL_S):
            if not await waiting.until_async(is_met_or_held, _START_TIMEOUT_S, every_s=POLL_S):
                raise LaunchError(f"Gave up waiting for {subject}. The logs are in {self._plan.folder.logs}.")

    async def _databases_are_up(self) -> bool:
        pid = self._control.pid
        if pid is None or not self._server("control").is_ready(pid):
            return False
        # The cluster is built to do without a node, so one that cannot start does not hold up the rest.
        nodes = self._nodes.services.values()
        return all(self._nodes.is_ready(node.name) or node.is_held or node.deaths for node in nodes)

    async def _answers(self, port: int, path: str) -> bool:
        def get() -> bool:
            host = self._plan.addresses.local_host
            try:
                with closing(http.client.HTTPConnection(host, port, timeout=3)) as connection:
                    allowed = self.settings["RINGSIDE_ALLOWED_HOSTS"].split(",")[0].strip(" .*")
                    connection.request("GET", path, headers={"Host": allowed or "localhost"})
                    return connection.getresponse().status == 200
            except (OSError, http.client.HTTPException):
                return False

        return await asyncio.to_thread(get)

    async def _answer(self, command: str, arguments: dict[str, Any]) -> Any:
        match command:
            case "begin_fault":
                await self._faults.begin(*(ProcessFault(**part) for part in arguments["parts"]))
            case "end_fault":
                self._faults.end(int(arguments["fault_id"]))
                await self._faults.settle()
            case "end_owned_faults":
                self._faults.end_owned(arguments["owner"])
                await self._faults.settle()
            case "heal":
                self._faults.end_all()
                await self._faults.settle()
            case "add_node":
                return await self._nodes.add(str(arguments["name"]), str(arguments["zone"]))
            case "renew_node":
                await self._nodes.renew(arguments["name"])
            case "remove_node":
                await self._nodes.remove(arguments["name"])
            case "stop":
                self._ask_to_stop()
            case "used_names":
                return self._nodes.used_names()
            case "pids":
                return {name: node.pid for name, node in self._nodes.services.items()}
            case "status":
                return {"ready": self._is_ready, "processes": [each.describe() for each in self._services()]}
            case _:
                raise LaunchError(f"The launcher has no command {command!r}.")
        return None

    def _services(self) -> list[Service]:
        return [*self._processes.values(), *self._databases()]

    def _databases(self) -> list[Service]:
        return [self._control, *self._nodes.services.values()]

    def _service(self, name: str, program: Program) -> Service:
        return Service(name, program, Log(self._plan.folder.logs / f"{name}.log"))

    def _server(self, name: str) -> Server:
        folder = self._plan.folder
        per_process = _CONNECTIONS_TO_CONTROL if name == "control" else _CONNECTIONS_PER_NODE
        return Server(
            self._plan.installation,
            folder.control if name == "control" else folder.nodes / name,
            self._run.socket_folder / name,
            f"{self._run.tag}/{name}",
            {"max_connections": str(_MAX_PROCESSES * per_process + _SPARE_CONNECTIONS)},
        )


async def _stop(services: Iterable[Service], number: signal.Signals, grace_s: float) -> None:
    await asyncio.gather(*(service.stop(number, grace_s=grace_s) for service in services))
