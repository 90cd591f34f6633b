"""A running cluster, as its clients see it."""

import os
import time
import urllib.request
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import boto3
from botocore.config import Config

from pytest_ringside import creations
from pytest_ringside.env_file import exported
from pytest_ringside.errors import RestError, RingsideError
from pytest_ringside.rest import Rest
from pytest_ringside.turns import Turns

_ENDPOINT = "AWS_ENDPOINT_URL_DYNAMODB"
_NEEDED = (
    "RINGSIDE_URL",
    "RINGSIDE_TOKEN",
    _ENDPOINT,
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_REGION",
)
_OPTIONAL = (
    "AWS_ENDPOINT_URL_DYNAMODB_STREAMS",
    "AWS_ENDPOINT_URL_SQS",
    "AWS_ENDPOINT_URL_APPLICATION_AUTO_SCALING",
    "AWS_ENDPOINT_URL_KMS",
    "AWS_ENDPOINT_URL_STS",
    "AWS_DEFAULT_REGION",
)
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_FIRST_POLL_S = 0.01
_POLL_S = 0.2
_WAIT_S = 120


class Cluster:
    """The cluster as one sandbox sees it.

    `variables` are those of `ringside env`. `data` is the data folder, if that is known. `sandbox_id` is None
    for the default sandbox. `cluster_token` is for what the sandbox's own token may not do.
    """

    def __init__(
        self,
        variables: Mapping[str, str],
        data: Path | None = None,
        *,
        sandbox_id: int | None = None,
        cluster_token: str | None = None,
    ) -> None:
        self.variables = {name: variables[name] for name in (*_NEEDED, *_OPTIONAL) if name in variables}
        self.data = data
        self.sandbox_id = sandbox_id
        self.url = variables["RINGSIDE_URL"]
        self.endpoint_url = variables[_ENDPOINT]
        self.inside = Rest(self.url, variables["RINGSIDE_TOKEN"])
        self.outside = Rest(self.url, cluster_token or variables["RINGSIDE_TOKEN"])
        self.is_private = False
        """Whether nothing but this process's tests uses the sandbox."""
        self.is_saved = False
        self.faults_started = 0
        self.turns: Turns | None = None
        self.lasting: set[creations.Made] = set()
        """What this object's callers have made. They may be fixtures that outlast the test."""
        self._cluster_faults: set[str] = set()

    @classmethod
    def from_environment(cls) -> Self:
        if missing := [name for name in _NEEDED if not os.environ.get(name)]:
            raise RingsideError(
                f'--ringside-attach needs {", ".join(missing)}. Run `eval "$(ringside env)"`.'
            )
        return cls(os.environ)

    @classmethod
    def in_folder(cls, data: Path) -> Self:
        variables = exported(data / "env")
        if not variables.keys() >= set(_NEEDED):
            raise RingsideError(f"No cluster runs in {data}. Start one with `ringside up --data {data}`.")
        return cls(variables, data)

    def client(
        self, service: str = "dynamodb", *, zone: str | None = None, region: str | None = None, **config: Any
    ) -> Any:
        """A boto3 client, which sits in `zone` and signs for `region`. `config` is for botocore's Config."""
        client = self._session.client(service, region, **self._connection(zone, config))
        creations.watch(client, self.lasting)
        return client

    def resource(self, *, zone: str | None = None, region: str | None = None, **config: Any) -> Any:
        resource = self._session.resource("dynamodb", region, **self._connection(zone, config))
        creations.watch(resource.meta.client, self.lasting)
        return resource

    def rest(self, method: str, path: str, body: Any = None) -> Any:
        """Call a path under /api/v1/. A refusal is a RestError with Ringside's reason."""
        self.faults_started += (method, path) == ("POST", "faults/")
        if path in self._cluster_faults:
            return self.outside.call(method, path, body)
        try:
            reply = self.inside.call(method, path, body)
        except RestError as error:
            # What the sandbox's token may not do is about the cluster, unless it names a table or queue.
            is_named = path.startswith(tuple(creations.NAMED_BY))
            if error.status != 403 or self.outside == self.inside or is_named:
                raise
            return self._on_cluster(method, path, body)
        if method == "POST" and path in creations.NAMED_BY:
            self.lasting.add((path, reply[creations.NAMED_BY[path]]))
        return reply

    def save(self) -> None:
        """Make the sandbox's present state the one that `ringside_sandbox` gives each test."""
        # A run stays in the default sandbox only if none of its tests asks for a reset.
        if self.sandbox_id is not None:
            self.inside.call("POST", f"sandboxes/{self.sandbox_id}/save/")
            self.is_saved = True

    def reset(self) -> None:
        if self.sandbox_id is None:
            raise RingsideError("The default sandbox is never reset. Name `ringside_sandbox` as an argument.")
        self.inside.call("POST", f"sandboxes/{self.sandbox_id}/reset/")

    def delete_table(self, name: str, region: str = "") -> None:
        """Delete a table if it is there, even a protected one, and wait until its name is free."""
        _wait(partial(self._deletion_trouble, name, region))

    def end_fault(self, fault_id: int) -> None:
        """The control database may be what comes back, and no token can be checked until it has."""
        _wait(partial(self._ending_trouble, fault_id))

    def wait_healthy(self, timeout_s: float = _WAIT_S) -> None:
        """Wait until every node is live, every range has all its replicas, and the endpoint serves."""
        _wait(self._trouble, timeout_s)

    @cached_property
    def _session(self) -> Any:
        """Made late, as a session copies botocore's handlers, and a shake adds one."""
        return boto3.Session(
            aws_access_key_id=self.variables["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.variables["AWS_SECRET_ACCESS_KEY"],
            region_name=self.variables["AWS_REGION"],
        )

    def _on_cluster(self, method: str, path: str, body: Any) -> Any:
        if method != "GET" and self.turns:
            self.turns.be_alone()
        reply = self.outside.call(method, path, body)
        if (method, path) == ("POST", "faults/"):
            self._cluster_faults.add(f"faults/{reply['id']}/")
        return reply

    def _deletion_trouble(self, name: str, region: str) -> str | None:
        path = f"tables/{name}/?region={region}"
        if (table := self.inside.find("GET", path)) is None:
            return None
        if table.get("DeletionProtectionEnabled"):
            self.inside.call("PATCH", path, {"DeletionProtectionEnabled": False})
        if table["TableStatus"] != "DELETING":
            try:
                if table.get("MultiRegionConsistency") == "STRONG":
                    self.inside.call("PATCH", path, _without_other_regions(table))
                else:
                    self.inside.find("DELETE", path)
            except RestError as error:
                if error.status != 409:
                    raise
                return str(error)
        return f"{name} is still there"

    def _ending_trouble(self, fault_id: int) -> str | None:
        try:
            self.rest("DELETE", f"faults/{fault_id}/")
        except RestError as error:
            if 0 < error.status < 500:
                raise
            return str(error)
        return None

    def _trouble(self) -> str | None:
        try:
            counts, nodes = self.outside.call("GET", "cluster/"), list(self.outside.each("nodes/"))
        except RestError as error:
            # A sandbox's token sees only the endpoint.
            return self._endpoint_trouble() if error.status == 403 else str(error)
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


def _without_other_regions(table: Mapping[str, Any]) -> dict[str, Any]:
    """The replicas of a strongly consistent table can be removed only together."""
    own = table["TableArn"].split(":")[3]
    lists = {"ReplicaUpdates": "Replicas", "GlobalTableWitnessUpdates": "GlobalTableWitnesses"}
    return {
        updates: [
            {"Delete": {"RegionName": one["RegionName"]}} for one in table[listed] if one["RegionName"] != own
        ]
        for updates, listed in lists.items()
        if table.get(listed)
    }


def _wait(find_trouble: Callable[[], str | None], timeout_s: float = _WAIT_S) -> None:
    deadline, pause_s = time.monotonic() + timeout_s, _FIRST_POLL_S
    while trouble := find_trouble():
        if time.monotonic() > deadline:
            raise TimeoutError(f"After {timeout_s:g} s of waiting for Ringside, {trouble}")
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, _POLL_S)
