"""A running cluster, as its clients see it."""

import os
import time
import urllib.request
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import boto3
from botocore.config import Config

from console.commands.client import RestClient, RestError, exported
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import ask
from console.launcher.folder import DataFolder

_ENDPOINT = "AWS_ENDPOINT_URL_DYNAMODB"
_NEEDED = (
    "RINGSIDE_URL",
    "RINGSIDE_TOKEN",
    _ENDPOINT,
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_REGION",
)
_OPTIONAL = ("AWS_ENDPOINT_URL_DYNAMODB_STREAMS", "AWS_ENDPOINT_URL_SQS", "AWS_DEFAULT_REGION")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_POLL_S = 0.2
_WAIT_S = 120


class Cluster:
    """`variables` are those of `ringside env`. `data` is the data folder, if that is known."""

    def __init__(self, variables: Mapping[str, str], data: Path | None = None) -> None:
        self.variables = {name: variables[name] for name in (*_NEEDED, *_OPTIONAL) if name in variables}
        self.data = data
        self.url = variables["RINGSIDE_URL"]
        self.endpoint_url = variables[_ENDPOINT]
        self._rest = RestClient(self.url, variables["RINGSIDE_TOKEN"])
        self._session = boto3.Session(
            aws_access_key_id=variables["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=variables["AWS_SECRET_ACCESS_KEY"],
            region_name=variables["AWS_REGION"],
        )

    @classmethod
    def from_environment(cls) -> Self:
        if missing := [name for name in _NEEDED if not os.environ.get(name)]:
            raise LaunchError(f'--ringside-attach needs {", ".join(missing)}. Run `eval "$(ringside env)"`.')
        return cls(os.environ)

    @classmethod
    def in_folder(cls, data: Path) -> Self:
        variables = exported(data / "env")
        if not variables.keys() >= set(_NEEDED):
            raise LaunchError(f"No cluster runs in {data}. Start one with `ringside up --data {data}`.")
        return cls(variables, data)

    def client(self, service: str = "dynamodb", *, zone: str | None = None, **config: Any) -> Any:
        """A boto3 client. With `zone` it sits in that zone. `config` is for botocore's Config."""
        return self._session.client(service, **self._connection(zone, config))

    def resource(self, *, zone: str | None = None, **config: Any) -> Any:
        return self._session.resource("dynamodb", **self._connection(zone, config))

    def rest(self, method: str, path: str, body: object = None) -> Any:
        """Call a path under /api/v1/. A refusal is a RestError with Ringside's reason."""
        return self._rest.call(method, path, body)

    def delete_table(self, name: str) -> None:
        """Delete a table if it is there, and wait until its name is free."""
        if self._finds("DELETE", f"tables/{name}/"):
            _wait(lambda: f"{name} is still there" if self._finds("GET", f"tables/{name}/") else None)

    def release_control(self, fault_id: int) -> None:
        """Have the launcher end a fault on the control database, without which no token can be checked."""
        if self.data is None or (run := DataFolder(str(self.data)).recorded_run()) is None:
            raise LaunchError("The cluster's launcher was not found.")
        ask(run.launcher_socket, "end_fault", fault_id=fault_id)
        _wait(self._console_trouble)

    def wait_healthy(self, timeout_s: float = _WAIT_S) -> None:
        """Wait until every node is live, every range has all its replicas, and the endpoint serves."""
        _wait(self._trouble, timeout_s)

    def _finds(self, method: str, path: str) -> bool:
        try:
            self.rest(method, path)
        except RestError as error:
            if error.status != 404:
                raise
            return False
        return True

    def _console_trouble(self) -> str | None:
        try:
            self.rest("GET", "faults/")
        except RestError as error:
            return str(error)
        return None

    def _trouble(self) -> str | None:
        try:
            counts, nodes = self.rest("GET", "cluster/"), self.rest("GET", "nodes/")["results"]
        except RestError as error:
            return str(error)
        troubles = [f"{node['name']} is {node['state']}" for node in nodes if node["state"] != "live"]
        states = ("unavailable", "under_replicated")
        troubles += (f"{counts[state]} ranges are {state}" for state in states if counts[state])
        return ", ".join(troubles) or self._endpoint_trouble()

    def _endpoint_trouble(self) -> str | None:
        try:
            with _DIRECT.open(f"{self.endpoint_url}/readyz", timeout=5):
                return None
        except OSError as error:
            return f"the DynamoDB endpoint is not ready ({error})"

    def _connection(self, zone: str | None, config: Mapping[str, Any]) -> dict[str, Any]:
        url = self.endpoint_url if zone is None else f"{self.endpoint_url}/zones/{zone}"
        return {"endpoint_url": url, "config": Config(**{"proxies": {}, **config})}


def _wait(find_trouble: Callable[[], str | None], timeout_s: float = _WAIT_S) -> None:
    deadline = time.monotonic() + timeout_s
    while trouble := find_trouble():
        if time.monotonic() > deadline:
            raise TimeoutError(f"After {timeout_s:g} s of waiting for Ringside, {trouble}")
        time.sleep(_POLL_S)
