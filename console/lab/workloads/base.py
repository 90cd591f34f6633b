"""What every workload does: `create`, `run`, `finish` after healing, `check`, and `delete` in any case."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from random import Random
from threading import Event
from typing import Any, ClassVar, TypeAlias

from console.common import waiting
from console.lab.checkers.result import MIN_ACKNOWLEDGED, Findings, Result, judge
from console.lab.history import History, Operation
from console.lab.workloads.client import CallError, Client, Endpoint
from console.lab.workloads.settings import ANY_ZONE, EACH_ZONE, Setting, SettingError, resolve
from storeengine.errors import ResourceInUseError, ResourceNotFoundError
from storeengine.items.schema import THROTTLING_TAG
from storeengine.items.types import Document

Step: TypeAlias = Callable[[], Operation]

_MEMBERS_PER_KEY = 50


class WorkloadError(Exception):
    """A workload's table or queue could not be made or removed."""


class Deadline:
    """One limit of time that several steps share."""

    def __init__(self, seconds: float) -> None:
        self._at_s = time.monotonic() + seconds

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._at_s

    def attempts(self, interval_s: float = 0.2) -> Iterator[None]:
        return waiting.tries(self._at_s - time.monotonic(), every_s=interval_s)

    def insist(self, step: Step) -> Operation:
        """The first attempt that succeeds, or else the last."""
        for _ in self.attempts():
            if (operation := step()).is_ok:
                break
        return operation


class Workload(ABC):
    name: ClassVar[str]
    summary: ClassVar[str]
    settings: ClassVar[Sequence[Setting]]
    aim: ClassVar[str] = "table"
    """What `table` names, and so the member by which a fault aims at it: `table` or `queue`."""
    suffix: ClassVar[str] = ""
    """Ends the name of its table or queue."""
    longest_name: ClassVar[int] = 63
    index: ClassVar[str | None] = None
    """Its table's global index, for a fault to aim at."""
    is_global: ClassVar[bool] = False
    """Whether it needs a second Region."""

    def __init__(self, endpoint: Endpoint, history: History, table: str, given: Mapping[str, Any]) -> None:
        self.endpoint = endpoint
        self.history = history
        self.table = table + self.suffix
        self.options = self.validate(given)
        self._numbers = count(1)

    @classmethod
    def validate(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every setting's value. Raises SettingError."""
        return resolve(cls.settings, given)

    @property
    def quota(self) -> int:
        """How many writes must be acknowledged before the traffic may end."""
        return 0

    @abstractmethod
    def call(self, client: Client, operation: str, request: Document) -> Document:
        """Send one request in the workload's protocol, unrecorded."""

    @abstractmethod
    def provide(self, client: Client, deadline: Deadline) -> None:
        """The calls behind `create`."""

    @abstractmethod
    def remove(self, client: Client, deadline: Deadline) -> None:
        """The calls behind `delete`."""

    @abstractmethod
    def choose(self, client: Client, random: Random) -> Step:
        """A client's next key and action. The step is taken again after an error, as a new call."""

    @abstractmethod
    def read_back(self, client: Client, deadline: Deadline) -> None:
        """Make the final reads."""

    @abstractmethod
    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        """Apply the workload's checker."""

    def create(self, timeout_s: float = 60) -> None:
        """Make the table or queue, and wait until it is ready. Raises SettingError or WorkloadError."""
        if (zone := self.options["zone"]) not in (ANY_ZONE, EACH_ZONE, *self.endpoint.zones):
            raise SettingError("zone", f"There is no zone {zone}.")
        with closing(self.client()) as client:
            self.provide(client, Deadline(timeout_s))

    def run(self, stop: Event) -> None:
        """Run the clients until `stop` is set, and return once their last calls are in the history."""
        with ThreadPoolExecutor(self.options["clients"], thread_name_prefix=self.name) as threads:
            clients = [threads.submit(self._work, number, stop) for number in range(self.options["clients"])]
        for client in clients:
            client.result()

    def finish(self, timeout_s: float = 30) -> None:
        """Make the final reads, once the cluster is healthy and holds no hints. If they fail, none passes."""
        with closing(self.client(is_final=True)) as client:
            self.read_back(client, Deadline(timeout_s))

    def check(self, time_limit_s: float = 30, min_acknowledged: int = MIN_ACKNOWLEDGED) -> Result:
        operations, needed = self.history.operations(), max(min_acknowledged, self.quota)
        return judge(self.examine, operations, time_limit_s=time_limit_s, min_acknowledged=needed)

    def delete(self, timeout_s: float = 30) -> None:
        """Remove the table or queue, if there is one. Raises WorkloadError."""
        with closing(self.client()) as client:
            self.remove(client, Deadline(timeout_s))

    def client(self, number: int | None = None, zone: str | None = None, *, is_final: bool = False) -> Client:
        number = self.options["clients"] if number is None else number
        timeout_s = self.options["timeout_s"]
        return Client(self.endpoint, self.history, number, zone=zone, timeout_s=timeout_s, is_final=is_final)

    def unique(self) -> int:
        """No value is written twice, not even by a retry, so whatever is read names the call behind it."""
        return next(self._numbers)

    def administer(
        self, client: Client, deadline: Deadline, operation: str, request: Document, done_if: str = ""
    ) -> Document:
        """Make a call that is safe to repeat. The error `done_if` means that there is nothing left to do."""
        for _ in deadline.attempts():
            try:
                return self.call(client, operation, request)
            except CallError as error:
                if error.code == done_if:
                    return {}
                failure = error
                if not error.is_transient:
                    break
        raise WorkloadError(f"{operation} of {self.table} failed with {failure}") from failure

    def _work(self, number: int, stop: Event) -> None:
        zones = {ANY_ZONE: (None,), EACH_ZONE: self.endpoint.zones}.get(
            self.options["zone"], (self.options["zone"],)
        )
        random = Random(f"{self.options['seed']}/{number}")
        # Timing has its own source, so that a seed gives the same choices however often they are retried.
        jitter = Random(number)
        period_s = self.options["clients"] / self.options["rate"]
        step, due_s = None, time.monotonic() + jitter.uniform(0, period_s)
        try:
            with closing(self.client(number, zones[number % len(zones)])) as client:
                while not stop.wait(max(0, due_s - time.monotonic())):
                    due_s = time.monotonic() + period_s * jitter.uniform(0.5, 1.5)
                    # Moving on unserved would hide a dead range, or a locked item, behind the others.
                    step = step or self.choose(client, random)
                    if step().is_served:
                        step = None
        finally:
            stop.set()


class TableWorkload(Workload):
    def __init__(self, endpoint: Endpoint, history: History, table: str, given: Mapping[str, Any]) -> None:
        super().__init__(endpoint, history, table, given)
        self.keys = [f"k{number}" for number in range(self.options["keys"])]
        self._choices = count()

    @abstractmethod
    def definition(self) -> Document:
        """The members of CreateTable that give the table its shape."""

    def call(self, client: Client, operation: str, request: Document) -> Document:
        return client.call(operation, request)

    def provide(self, client: Client, deadline: Deadline) -> None:
        request = {"TableName": self.table, "BillingMode": "PAY_PER_REQUEST", **self.definition()}
        request["Tags"] = [*request.get("Tags", ()), {"Key": THROTTLING_TAG, "Value": "off"}]
        self.administer(client, deadline, "CreateTable", request, done_if=ResourceInUseError.code)
        self.wait_active(client, deadline)

    def remove(self, client: Client, deadline: Deadline) -> None:
        request, gone = {"TableName": self.table}, ResourceNotFoundError.code
        self.administer(client, deadline, "DeleteTable", request, done_if=gone)

    def key(self, random: Random) -> str:
        return random.choice(self.keys)

    def rotating_key(self, random: Random) -> str:
        """Keys that only grow are left for new ones, or a long run's reads would fill the memory."""
        return f"{self.key(random)}-{next(self._choices) // (len(self.keys) * _MEMBERS_PER_KEY)}"

    def keys_used(self) -> list[str]:
        return sorted({one.key for one in self.history.operations() if not one.is_final})

    def get(self, client: Client, key: str, *, consistent: bool) -> Document:
        request = {"TableName": self.table, "Key": {"id": {"S": key}}, "ConsistentRead": consistent}
        item: Document = client.call("GetItem", request).get("Item", {})
        return item

    def query(self, client: Client, name: str, key: str, **more: Any) -> list[Document]:
        request = {"TableName": self.table, "KeyConditionExpression": f"{name} = :key", **more}
        return list(client.items("Query", request | {"ExpressionAttributeValues": {":key": {"S": key}}}))

    def update(self, key: str, expression: str, values: Document, **more: Any) -> Document:
        """The request for an UpdateItem."""
        request = {"TableName": self.table, "Key": {"id": {"S": key}}, "UpdateExpression": expression}
        return {**request, "ExpressionAttributeValues": values, **more}

    def wait_active(self, client: Client, deadline: Deadline) -> Document:
        for _ in deadline.attempts():
            reply = self.administer(client, deadline, "DescribeTable", {"TableName": self.table})
            table: Document = reply["Table"]
            statuses = [index["IndexStatus"] for index in table.get("GlobalSecondaryIndexes", ())]
            if {table["TableStatus"], *statuses} == {"ACTIVE"}:
                return table
        raise WorkloadError(f"The table {self.table} did not become active in time.")


def key_schema(*names: str) -> list[Document]:
    return [
        {"AttributeName": name, "KeyType": role} for name, role in zip(names, ("HASH", "RANGE"), strict=False)
    ]


def keyed_by(*names: str, **others: str) -> Document:
    """A table's string keys, and the types of any other attributes that indexes use."""
    types = dict.fromkeys(names, "S") | others
    definitions = [{"AttributeName": name, "AttributeType": kind} for name, kind in types.items()]
    return {"KeySchema": key_schema(*names), "AttributeDefinitions": definitions}


def number_in(item: Document, name: str) -> int | None:
    return int(item[name]["N"]) if name in item else None


def members_in(item: Document) -> list[int]:
    return sorted(map(int, item.get("members", {}).get("NS", ())))
