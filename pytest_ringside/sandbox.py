"""What one test makes on a cluster. It removes only that, so wider fixtures keep their tables."""

import secrets
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any, Self

from boto3.dynamodb.types import TypeSerializer

from pytest_ringside import creations
from pytest_ringside.cluster import Cluster

FAULT_SECONDS = 300
"""A fault ends with its block. This limit is for a test run that is killed inside one."""


@dataclass(frozen=True, slots=True)
class Fault:
    cluster: Cluster
    id: int

    @property
    def remaining(self) -> int | None:
        """The hits of its `count` that no request has taken. It can still be read after the block."""
        remaining: int | None = self.cluster.rest("GET", f"faults/{self.id}/")["remaining"]
        return remaining


class Sandbox:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._faults = ExitStack()
        self._belongings = ExitStack()
        self._made: set[creations.Made] = set()
        self._has_harmed_cluster = False

    def __enter__(self) -> Self:
        self.cluster.lasting.clear()
        self._belongings.callback(self._remove_all_but, creations.present(self.cluster.inside))
        self._belongings.enter_context(creations.watching_all(self._made))
        return self

    def __exit__(self, *_: object) -> None:
        with self._belongings:
            self._faults.close()
            if self._has_harmed_cluster:
                self.cluster.wait_healthy()

    def client(self, service: str = "dynamodb", *, zone: str | None = None, **config: Any) -> Any:
        """As `Cluster.client`, and closed after the test."""
        return self._own(self.cluster.client(service, zone=zone, **config))

    def resource(self, *, zone: str | None = None, **config: Any) -> Any:
        resource = self.cluster.resource(zone=zone, **config)
        self._own(resource.meta.client)
        return resource

    def create_table(self, **members: Any) -> str:
        """Make a table that lasts for the test, and return its name once it is active.

        `create_table(pk="S", sk="N")` names the keys. Any other member is CreateTable's, or `Replication`.
        """
        keys = {name: kind for name, kind in members.items() if kind in ("S", "N", "B")}
        if len(keys) > 2:
            raise ValueError(f"A table has one or two key attributes, not {', '.join(keys)}.")
        request = {name: value for name, value in members.items() if name not in keys}
        name: str = request.setdefault("TableName", f"test-{secrets.token_hex(8)}")
        if "ProvisionedThroughput" not in request:
            request.setdefault("BillingMode", "PAY_PER_REQUEST")
        if keys:
            roles = zip(keys, ("HASH", "RANGE"), strict=False)
            request["KeySchema"] = [{"AttributeName": key, "KeyType": role} for key, role in roles]
            definitions = [{"AttributeName": key, "AttributeType": kind} for key, kind in keys.items()]
            request["AttributeDefinitions"] = [*definitions, *request.get("AttributeDefinitions", ())]
        # Not through the endpoint, where it would meet the test's API faults.
        self.cluster.inside.call("POST", "tables/", request)
        self._belongings.callback(self.cluster.delete_table, name)
        return name

    @contextmanager
    def fault(self, kind: str, *, seconds: float = FAULT_SECONDS, **settings: Any) -> Iterator[Fault]:
        """Keep a fault in force for a block. The settings are those of `POST faults/`.

        A `key` may hold plain values, as in `{"pk": "a"}`.
        """
        __tracebackhide__ = True
        if isinstance(key := settings.get("key"), dict):
            settings["key"] = {name: _key_value(value) for name, value in key.items()}
        if settings.get("process") == "control" and self.cluster.data is None:
            raise ValueError("A fault on the control database can be ended only with --ringside-data.")
        fault = self.cluster.rest("POST", "faults/", {"kind": kind, "seconds": seconds, **settings})
        self._has_harmed_cluster |= fault["family"] not in ("api", "region")
        # On both stacks, as a test may enter a block and never leave it. It is ended by whichever is first.
        with self._faults.enter_context(ExitStack()) as ending:
            ending.callback(self.cluster.end_fault, fault["id"])
            yield Fault(self.cluster, fault["id"])

    def _own(self, client: Any) -> Any:
        creations.unwatch(client)
        return self._belongings.enter_context(closing(client))

    def _remove_all_but(self, earlier: set[tuple[creations.Made, str]]) -> None:
        for made, region in creations.present(self.cluster.inside) - earlier:
            # Where others work too, what is new may be theirs.
            if made in self.cluster.lasting or not (self.cluster.is_private or made in self._made):
                continue
            kind, name = made
            if kind == creations.TABLES:
                self.cluster.delete_table(name, region)
            else:
                self.cluster.inside.find("DELETE", f"{kind}{name}/?region={region}")


def _key_value(value: Any) -> Any:
    """A key attribute in DynamoDB's JSON, given so or as boto3's client or resource takes it."""
    typed = value if isinstance(value, dict) else TypeSerializer().serialize(value)
    return {
        kind: b64encode(content).decode() if isinstance(content, bytes | bytearray) else content
        for kind, content in typed.items()
    }
