"""Producers and consumers of a queue. Now and then a consumer dies with the messages that it holds."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from random import Random
from typing import Any, NamedTuple

from console.lab.checkers.queues import RECEIVE, RECEIVE_AND_DIE, check_queue
from console.lab.checkers.result import Findings
from console.lab.history import History, Operation
from console.lab.workloads.base import Deadline, Step, Workload
from console.lab.workloads.client import CallError, Client, Endpoint
from console.lab.workloads.settings import Setting, of_clients
from storeengine.items.types import Document
from storeengine.queues.errors import QueueNotFoundError

KEY = "queue"
_MAX_BATCH = 10
# A batch takes one call to send and two to consume, and the consumers must catch up after a fault.
_CLIENTS_PER_PRODUCER = 4
_BODY_TAIL = " ✉ größer 😀"
_COUNTS = [f"ApproximateNumberOfMessages{state}" for state in ("", "NotVisible", "Delayed")]


class Delivery(NamedTuple):
    message: int | str
    """Its number, or the body if that is none of ours."""
    receipt: str


class Queue(Workload):
    name = "queue"
    summary = "Sends to a queue, whose consumers sometimes die. Every acknowledged message must arrive."
    aim = "queue"
    # A queue's name has 80 characters at most, and the run's prefix takes the rest.
    longest_name = 48
    settings = (
        *of_clients(least=2),
        Setting("batch", _MAX_BATCH, "Messages in a send, and at most in a receive", most=_MAX_BATCH),
        Setting("visibility_s", 3, "How long a received message is hidden", most=30),
        Setting("deaths", 3, "Of 100 receives, after how many the consumer dies", least=0, most=50),
        Setting("messages", 0, "The traffic goes on until so many are acknowledged", least=0, most=50_000),
        Setting("duplicates", False, "Whether a message may be stored twice"),
    )

    def __init__(self, endpoint: Endpoint, history: History, table: str, given: Mapping[str, Any]) -> None:
        super().__init__(endpoint, history, table, given)
        self._url = ""
        self._held: dict[Client, list[Delivery]] = {}

    @property
    def quota(self) -> int:
        return int(self.options["messages"])

    def call(self, client: Client, operation: str, request: Document) -> Document:
        return client.call(operation, request, api="AmazonSQS", service="sqs")

    def provide(self, client: Client, deadline: Deadline) -> None:
        request = {"QueueName": self.table, "Attributes": self._attributes()}
        self._url = self.administer(client, deadline, "CreateQueue", request)["QueueUrl"]

    def remove(self, client: Client, deadline: Deadline) -> None:
        gone = QueueNotFoundError.code
        if found := self.administer(client, deadline, "GetQueueUrl", {"QueueName": self.table}, done_if=gone):
            self.administer(client, deadline, "DeleteQueue", found, done_if=gone)

    def choose(self, client: Client, random: Random) -> Step:
        if client.number % _CLIENTS_PER_PRODUCER == 0:
            return self._production(client, random)
        if held := self._held.pop(client, None):
            return partial(self._delete, client, held)
        dies = random.randrange(100) < self.options["deaths"]
        return partial(self._receive_and_die if dies else self._receive, client)

    def read_back(self, client: Client, deadline: Deadline) -> None:
        """Empty the queue. What consumers held at the end comes back only after its timeout."""
        numbers = range(self.options["clients"])
        with ThreadPoolExecutor(len(numbers)) as threads:
            for _ in deadline.attempts(0.5):
                list(threads.map(partial(self._drain, deadline), numbers))
                if client.read("count", KEY, partial(self._count, client)).result == 0:
                    return

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        visibility_s, duplicates = self.options["visibility_s"], self.options["duplicates"]
        check_queue(operations, findings, visibility_s=visibility_s, duplicates=duplicates)

    def _attributes(self) -> Document:
        return {"VisibilityTimeout": str(self.options["visibility_s"])}

    def _production(self, client: Client, random: Random) -> Step:
        return partial(self._send, client)

    def _ask(self, client: Client, request: Document) -> Document:
        return self.call(client, "ReceiveMessage", request)

    def _send(self, client: Client) -> Operation:
        numbers = [self.unique() for _ in range(self.options["batch"])]
        entries = [{"MessageBody": body_of(number)} for number in numbers]
        perform = partial(self._batch, client, "SendMessageBatch", entries)
        return client.write("send", KEY, numbers, perform, writes=len(numbers))

    def _receive(self, client: Client, action: str = RECEIVE) -> Operation:
        def perform() -> list[int | str]:
            # A short poll, as a long one's wait would pass for latency.
            request = {"QueueUrl": self._url, "MaxNumberOfMessages": self.options["batch"]}
            messages = self._ask(client, request).get("Messages", ())
            self._held[client] = [Delivery(_number_in(one["Body"]), one["ReceiptHandle"]) for one in messages]
            return [one.message for one in self._held[client]]

        return client.read(action, KEY, perform)

    def _receive_and_die(self, client: Client) -> Operation:
        """All that a store sees of a death: the connection closes, and the receipts are never used."""
        operation = self._receive(client, RECEIVE_AND_DIE)
        self._held.pop(client, None)
        client.close()
        return operation

    def _delete(self, client: Client, held: Sequence[Delivery]) -> Operation:
        entries = [{"ReceiptHandle": one.receipt} for one in held]
        perform = partial(self._batch, client, "DeleteMessageBatch", entries)
        return client.write("delete", KEY, [one.message for one in held], perform, writes=0)

    def _batch(self, client: Client, operation: str, entries: Sequence[Document]) -> None:
        """A batch that fails in part is indeterminate as a whole."""
        if failed := self._failures(client, operation, entries):
            raise CallError(failed[0]["Code"], failed[0].get("Message", ""), may_have_landed=True)

    def _failures(self, client: Client, operation: str, entries: Sequence[Document]) -> list[Document]:
        numbered = [{"Id": str(place), **entry} for place, entry in enumerate(entries)]
        return list(
            self.call(client, operation, {"QueueUrl": self._url, "Entries": numbered}).get("Failed", ())
        )

    def _drain(self, deadline: Deadline, number: int) -> None:
        with closing(self.client(number, is_final=True)) as client:
            while not deadline.is_over and self._receive(client).result:
                deadline.insist(partial(self._delete, client, self._held.pop(client)))
            self._held.pop(client, None)

    def _count(self, client: Client) -> int:
        reply = self.call(client, "GetQueueAttributes", {"QueueUrl": self._url, "AttributeNames": _COUNTS})
        return sum(int(reply["Attributes"][name]) for name in _COUNTS)


def body_of(number: int) -> str:
    return f"{number}{_BODY_TAIL}"


def _number_in(body: str) -> int | str:
    digits = body.removesuffix(_BODY_TAIL)
    return int(digits) if digits != body and digits.isdecimal() else body
