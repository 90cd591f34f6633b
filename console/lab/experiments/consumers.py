"""Consumers that compete for one message. The first few to get it die."""

import threading
import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import Literal

from console.lab.workloads.client import CallError, Client
from storeengine.items.types import Document

State = Literal["waiting", "in flight", "gone"]

_POLL_S = 1
_BEATS_PER_TIMEOUT = 3
_WAITING, _IN_FLIGHT = "ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"


@dataclass(frozen=True, slots=True)
class Plan:
    visibility_s: int
    work_ms: int
    deaths: int
    heartbeat: bool


@dataclass(slots=True)
class Delivery:
    """Times are seconds since the send."""

    consumer: str
    message_id: str
    receive_count: int
    received_s: float
    dies: bool
    ended_s: float | None = None
    extended_s: list[float] = field(default_factory=list)


class Job:
    """One message on a queue of its own, and what becomes of it. Its methods raise CallError."""

    def __init__(self, client: Client, queue: str, plan: Plan) -> None:
        self.deliveries: list[Delivery] = []
        self.states: list[tuple[float, State]] = []
        """Each change that `watch` saw."""
        self._client = client
        self._plan = plan
        self._lock = threading.Lock()
        self._is_over = threading.Event()
        attributes = {"VisibilityTimeout": str(plan.visibility_s)}
        self._queue = _sqs(client, "CreateQueue", QueueName=queue, Attributes=attributes)
        self.message_id: str = _sqs(client, "SendMessage", **self._queue, MessageBody="a job")["MessageId"]
        self._sent_s = time.monotonic()

    def now(self) -> float:
        return round(time.monotonic() - self._sent_s, 3)

    def watch(self) -> bool:
        """Note the message's state. True once it has been deleted for longer than it could be hidden."""
        names = [_WAITING, _IN_FLIGHT]
        counts = _sqs(self._client, "GetQueueAttributes", **self._queue, AttributeNames=names)["Attributes"]
        state: State = (
            "in flight" if int(counts[_IN_FLIGHT]) else "waiting" if int(counts[_WAITING]) else "gone"
        )
        if not self.states or self.states[-1][1] != state:
            self.states.append((self.now(), state))
        ends = [one.ended_s for one in self.deliveries if not one.dies]
        if not ends or None in ends:
            return False
        return self.now() > min(filter(None, ends)) + self._plan.visibility_s + _POLL_S

    def end(self) -> None:
        self._is_over.set()

    def consume(self, name: str, client: Client) -> None:
        """Until it dies, or `end`. All that a store sees of a death is that the connection closes."""
        request = {"WaitTimeSeconds": _POLL_S, "MessageSystemAttributeNames": ["ApproximateReceiveCount"]}
        with closing(client):
            while not self._is_over.is_set():
                for message in _sqs(client, "ReceiveMessage", **self._queue, **request).get("Messages", ()):
                    delivery = self._record(name, message)
                    receipt = self._queue | {"ReceiptHandle": message["ReceiptHandle"]}
                    self._work(client, delivery, receipt)
                    if not delivery.dies:
                        _sqs(client, "DeleteMessage", **receipt)
                    delivery.ended_s = self.now()
                    if delivery.dies:
                        return

    def _record(self, name: str, message: Document) -> Delivery:
        count = int(message["Attributes"]["ApproximateReceiveCount"])
        with self._lock:
            dies = len(self.deliveries) < self._plan.deaths
            self.deliveries.append(Delivery(name, message["MessageId"], count, self.now(), dies))
            return self.deliveries[-1]

    def _work(self, client: Client, delivery: Delivery, receipt: Document) -> None:
        """One that dies gets half way."""
        plan = self._plan
        done_s = delivery.received_s + plan.work_ms / (2000 if delivery.dies else 1000)
        beat_s = plan.visibility_s / _BEATS_PER_TIMEOUT
        while plan.heartbeat and self.now() + beat_s < done_s and not self._is_over.wait(beat_s):
            try:
                _sqs(client, "ChangeMessageVisibility", **receipt, VisibilityTimeout=plan.visibility_s)
            except CallError as error:
                if error.is_transient:
                    continue
                # It came too late, and the message is no longer this consumer's to hide.
                break
            delivery.extended_s.append(self.now())
        self._is_over.wait(done_s - self.now())


def _sqs(client: Client, operation: str, **members: object) -> Document:
    return client.call(operation, members, api="AmazonSQS", service="sqs")
