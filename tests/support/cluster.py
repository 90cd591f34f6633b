"""A real `ringside up`, for tests that use the product from outside."""

import json
import shlex
import shutil
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from copy import copy

import boto3
from botocore.config import Config

from console.common.launching.protocol import ask
from console.launcher.folder import DataFolder
from pytest_ringside.throwaway import clean_environment, free_ports
from tests.support.waiting import wait_for

RINGSIDE = (sys.executable, "-m", "console")

_OWN_TOKEN = object()
_WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def one_more(cluster, *arguments, **variables):
    environment = clean_environment() | cluster.settings | variables
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def another_api(cluster, **variables):
    """The cluster as it is seen through one more `api` process."""
    (port,) = free_ports(1)
    twin = copy(cluster)
    twin.api_url = f"http://127.0.0.1:{port}"
    server = "uvicorn", "--port", port, "--log-level", "warning", "console.processes.api:application"

    def is_ready():
        assert process.poll() is None
        with suppress(OSError), _WITHOUT_PROXY.open(f"{twin.api_url}/readyz", timeout=10):
            return True

    with one_more(cluster, *server, **variables) as process:
        wait_for(is_ready, 120)
        yield twin


def ringside(*arguments, **variables):
    """Run a command to its end. Keyword arguments are added to its environment."""
    return subprocess.run(
        [*RINGSIDE, *map(str, arguments)],
        env=clean_environment() | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )


class Cluster:
    def __init__(self, folder, *flags, variables=None, command=RINGSIDE):
        self.data = folder / "data"
        self.flags = [str(flag) for flag in flags]
        self.variables = variables or {}
        self.port, self.api_port = free_ports(2)
        self.process = None
        self._command = command
        self._folder = folder
        self._output = folder / "output.txt"

    def launch(self):
        """Start the launcher without waiting for it."""
        addresses = ["--port", str(self.port), "--api-port", str(self.api_port)]
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [*self._command, "up", "--data", self.data, *addresses, *self.flags],
                cwd=self._folder,
                env=clean_environment() | self.variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def start(self):
        self.launch()
        wait_for(lambda: "Ringside is ready" in self.output or self.process.poll() is not None, 180)
        assert self.process.poll() is None, self.output
        exports = (shlex.split(line)[1] for line in (self.data / "env").read_text().splitlines())
        self.env = dict(export.split("=", 1) for export in exports)
        self.url = self.env["RINGSIDE_URL"]
        self.api_url = self.env["AWS_ENDPOINT_URL_DYNAMODB"]
        credentials = DataFolder(self.data).credentials()
        self.username, self.password = credentials.username, credentials.password
        return self

    def start_afresh(self):
        """Start on an empty folder, after `remove`. The old one is kept beside it, for its logs."""
        self.data.rename(self.data.with_name(f"data-{self.process.pid}"))
        self.port, self.api_port = free_ports(2)
        return self.start()

    def stop(self, number=signal.SIGTERM):
        """Signal the launcher, if it runs, and return its exit status."""
        self.process.send_signal(number)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def remove(self):
        """Stop it and free its disk space. The logs stay, for whoever looks into a failure."""
        if self.process is not None:
            self.stop()
        for name in ("control", "nodes"):
            shutil.rmtree(self.data / name, ignore_errors=True)

    @property
    def is_running(self):
        return self.process.poll() is None

    @property
    def output(self):
        """What the launcher has printed since it was last started."""
        return self._output.read_text()

    @property
    def settings(self):
        """The RINGSIDE_* variables of its processes, with which a test can start one more."""
        return DataFolder(self.data).recorded_settings()

    def ask_launcher(self, command, **arguments):
        return ask(DataFolder(self.data).recorded_run().launcher_socket, command, **arguments)

    def pids(self):
        """The ids of web, api, engine, worker, control and each node; None for one that is down."""
        return {process["name"]: process["pid"] for process in self.ask_launcher("status")["processes"]}

    def client(self, zone=None, service="dynamodb", **botocore_config):
        """A boto3 DynamoDB client. It does not retry unless told to, so that tests see every error."""
        return boto3.client(
            service,
            endpoint_url=f"{self.api_url}/zones/{zone}" if zone else self.api_url,
            region_name=self.env["AWS_REGION"],
            aws_access_key_id=self.env["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.env["AWS_SECRET_ACCESS_KEY"],
            config=Config(**{"retries": {"total_max_attempts": 1}, "proxies": {}, **botocore_config}),
        )

    def rest(self, method, path, body=None, token=_OWN_TOKEN):
        """Call a path under /api/v1/ and return (status, JSON). `token=None` sends no token."""
        token = self.env["RINGSIDE_TOKEN"] if token is _OWN_TOKEN else token
        request = urllib.request.Request(
            f"{self.url}/api/v1/{path.removeprefix('/api/v1').lstrip('/')}",
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Content-Type": "application/json", "Accept": "application/json"}
            | ({"Authorization": f"Bearer {token}"} if token else {}),
        )
        try:
            response = _WITHOUT_PROXY.open(request, timeout=60)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, json.loads(response.read() or "null")

    def wait_healthy(self, timeout_s=90):
        """Wait until every process runs, every node is live and every range has all of its replicas."""

        def is_healthy():
            try:
                (first, cluster), (second, nodes) = self.rest("GET", "cluster/"), self.rest("GET", "nodes/")
            except OSError:
                return False
            assert not 400 <= first < 500, cluster
            return (
                first == second == 200
                and cluster["state"] == "healthy"
                and all(node["state"] == "live" for node in nodes["results"])
            )

        wait_for(is_healthy, timeout_s, interval_s=0.2)
