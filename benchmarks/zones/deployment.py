"""The Procfile under honcho on three machines, set up as docs/guides/deployment.md says."""

import os
import secrets
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg

from benchmarks.zones import network
from benchmarks.zones.network import Machine
from benchmarks.zones.servers import BROKERS, start_postgres
from benchmarks.zones.waiting import FailedError, wait_until
from console.cluster.upkeep.engine_lock import LOCK_ID
from console.commands.client import RestClient, RestError
from console.lab.workloads.client import Endpoint
from console.launcher.installation import Installation

_CHECKOUT = Path(__file__).parents[2]
_PORT, _API_PORT = 8080, 8000
# Every zone also has a node and an engine.
_PROCESSES = {"a": ["api", "web", "worker"], "b": ["api"], "c": ["web", "worker"]}
_LOCK_HOLDER = """
    SELECT host(client_addr) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32) + objid::bigint = %s
"""


class Deployment:
    def __init__(self, folder: Path, installation: Installation, broker: str) -> None:
        *self.zones, self.control = network.build([*_PROCESSES, "control"], folder)
        self.apis = [zone for zone in self.zones if "api" in _PROCESSES[zone.name]]
        self.webs = [zone for zone in self.zones if "web" in _PROCESSES[zone.name]]
        self._token = secrets.token_hex()
        self._nodes = {zone.name: start_postgres(zone, installation) for zone in self.zones}
        self._variables = {
            "PYTHONPATH": str(_CHECKOUT),
            "AWS_EC2_METADATA_DISABLED": "true",
            "RINGSIDE_CONTROL_URL": start_postgres(self.control, installation),
            "RINGSIDE_BROKER_URL": BROKERS[broker](self.control),
            "RINGSIDE_SECRET_KEY": secrets.token_hex(),
            "RINGSIDE_ALLOWED_HOSTS": ",".join(zone.address for zone in self.webs),
            "RINGSIDE_API_URL": f"http://{self.apis[0].address}:{_API_PORT}",
        }
        self._services: list[subprocess.Popen[bytes]] = []
        self._engines: dict[Machine, subprocess.Popen[bytes]] = {}

    def start(self) -> None:
        first = {
            "RINGSIDE_NODES": " ".join(f"{zone}={url}" for zone, url in self._nodes.items()),
            "RINGSIDE_ADMIN_TOKEN": self._token,
        }
        command = [sys.executable, "-m", "console", "prepare"]
        # All at once, as machines that start together would.
        runs = [zone.start("prepare", zone.command(*command), self._variables | first) for zone in self.zones]
        if any([run.wait() for run in runs]):  # noqa: C419 - each is waited for
            raise FailedError("`ringside prepare` failed.")
        for zone in self.zones:
            self._services.append(self._honcho(zone, "services", *_PROCESSES[zone.name]))
            self.start_engine(zone)
        self.wait_healthy()

    def stop(self) -> None:
        managers = [*self._services, *self._engines.values()]
        if any(manager.poll() is not None for manager in managers):
            raise FailedError("A process ended by itself.")
        for manager in managers:
            manager.terminate()
        wait_until(lambda: None not in [one.poll() for one in managers], "the processes to stop")

    def start_engine(self, zone: Machine) -> None:
        # It has a honcho of its own, because honcho stops all its processes when one ends.
        self._engines[zone] = self._honcho(zone, "engine", "engine")

    def kill_engine(self, zone: Machine) -> None:
        manager = self._engines.pop(zone)
        top = psutil.Process(manager.pid)
        for process in [top, *top.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        manager.wait()

    def active_engine(self, *, other_than: Machine | None = None) -> Machine:
        """Wait until an engine holds the lock."""
        holders: list[Machine] = []

        def is_held() -> bool:
            with psycopg.connect(self._variables["RINGSIDE_CONTROL_URL"]) as connection:
                addresses = [address for (address,) in connection.execute(_LOCK_HOLDER, [LOCK_ID])]
            holders.extend(zone for zone in self.zones if zone.address in addresses and zone != other_than)
            return bool(holders)

        wait_until(is_held, "an engine to become active")
        return holders[0]

    def others(self, zone: Machine) -> list[Machine]:
        return [other for other in self.zones if other != zone]

    def rest(self, zone: Machine) -> RestClient:
        return RestClient(f"http://{zone.address}:{_PORT}", self._token)

    def ringside(self, zone: Machine, *arguments: object) -> None:
        """Run a command against the `web` of a zone."""
        variables = {"RINGSIDE_URL": self.rest(zone).url, "RINGSIDE_TOKEN": self._token}
        command = [sys.executable, "-m", "console", *map(str, arguments)]
        if self.control.start("commands", command, variables | {"PYTHONPATH": str(_CHECKOUT)}).wait(300):
            raise FailedError(f"`ringside {arguments[0]}` failed.")

    def endpoints(self) -> list[Endpoint]:
        """One for each of `apis`, with a new key."""
        key = self.rest(self.webs[0]).call("POST", "keys/", {"name": "zones"})
        pair, zones = (key["access_key_id"], key["secret_access_key"]), tuple(_PROCESSES)
        return [Endpoint(f"http://{one.address}:{_API_PORT}", *pair, "us-east-1", zones) for one in self.apis]

    def is_ready(self, api: Machine) -> bool:
        with suppress(OSError), closing(HTTPConnection(api.address, _API_PORT, timeout=5)) as connection:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        return False

    def wait_healthy(self) -> None:
        def is_healthy(web: Machine) -> bool:
            with suppress(RestError):
                cluster = self.rest(web).call("GET", "cluster/")
                return not (cluster["unavailable"] or cluster["under_replicated"] or cluster["hints"])
            return False

        wait_until(lambda: all(map(self.is_ready, self.apis)), "every api to be ready")
        wait_until(lambda: all(map(is_healthy, self.webs)), "every replica to be current")

    def secrets_in_logs(self) -> list[Path]:
        urls = [
            *self._nodes.values(),
            *(self._variables[f"RINGSIDE_{of}_URL"] for of in ("CONTROL", "BROKER")),
        ]
        hidden = [self._token, *(urlsplit(url).password or "" for url in urls if url)]
        logs = self.control.folder.parent.glob("*/*.log")
        return [log for log in logs if any(one.encode() in log.read_bytes() for one in hidden)]

    def _honcho(self, zone: Machine, log: str, *names: str) -> subprocess.Popen[bytes]:
        honcho = [sys.executable, "-m", "honcho", "--procfile", _CHECKOUT / "Procfile", "start", *names]
        # The Procfile's `python` must be this one.
        own = {"RINGSIDE_HOST": zone.address, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        return zone.start(log, zone.command(*honcho), self._variables | own)
