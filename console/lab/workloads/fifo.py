"""Producers and consumers of a FIFO queue. Producers repeat sends, and consumers repeat failed receives."""

from collections.abc import Mapping, Sequence
from functools import partial
from random import Random
from typing import Any

from console.lab.checkers.fifo import check_fifo
from console.lab.checkers.result import Findings
from console.lab.history import History, Operation
from console.lab.workloads.base import Step
from console.lab.workloads.client import CallError, Client, Endpoint
from console.lab.workloads.queues import KEY, Delivery, Queue, body_of
from console.lab.workloads.settings import Setting
from storeengine.items.types import Document
from storeengine.queues.definitions import FIFO_SUFFIX
from storeengine.queues.errors import InvalidParameterError


class Fifo(Queue):
    name = "fifo"
    summary = "Sends to a FIFO queue, often twice. Each group's messages must arrive once, and in order."
    suffix = FIFO_SUFFIX
    longest_name = Queue.longest_name - len(suffix)
    settings = (
        *(one for one in Queue.settings if one.name != "duplicates"),
        Setting("groups", 8, "Message groups of each producer", most=1000),
        Setting("repeats", 10, "Of 100 sends, how many repeat one that was acknowledged", least=0, most=50),
    )

    def __init__(self, endpoint: Endpoint, history: History, table: str, given: Mapping[str, Any]) -> None:
        super().__init__(endpoint, history, table, given)
        self._last_sent: dict[Client, tuple[str, list[int]]] = {}
        self._attempts: dict[Client, str] = {}

    def examine(self, operations: Sequence[Operation], findings: Findings) -> None:
        check_fifo(operations, findings, visibility_s=self.options["visibility_s"])

    def _attributes(self) -> Document:
        return super()._attributes() | {"FifoQueue": "true"}

    def _production(self, client: Client, random: Random) -> Step:
        if client in self._last_sent and random.randrange(100) < self.options["repeats"]:
            return partial(self._send_to, client, *self._last_sent[client], is_new=False)
        group = f"g{client.number}-{random.randrange(self.options['groups'])}"
        self._last_sent[client] = group, [self.unique() for _ in range(self.options["batch"])]
        return partial(self._send_to, client, *self._last_sent[client], is_new=True)

    def _send_to(self, client: Client, group: str, numbers: list[int], *, is_new: bool) -> Operation:
        entries = [
            {"MessageBody": body_of(number), "MessageGroupId": group, "MessageDeduplicationId": str(number)}
            for number in numbers
        ]
        perform = partial(self._batch, client, "SendMessageBatch", entries)
        return client.write("send", group, numbers, perform, writes=len(numbers) if is_new else 0)

    def _ask(self, client: Client, request: Document) -> Document:
        attempt = self._attempts.setdefault(client, str(self.unique()))
        reply = super()._ask(client, request | {"ReceiveRequestAttemptId": attempt})
        del self._attempts[client]
        return reply

    def _delete(self, client: Client, held: Sequence[Delivery]) -> Operation:
        def perform() -> list[int | str]:
            """Returns those whose timeout had run out. The queue is right to keep them."""
            failed = self._failures(
                client, "DeleteMessageBatch", [{"ReceiptHandle": one.receipt} for one in held]
            )
            for one in failed:
                if one["Code"] != InvalidParameterError.code:
                    raise CallError(one["Code"], one.get("Message", ""), may_have_landed=True)
            return [held[int(one["Id"])].message for one in failed]

        return client.write("delete", KEY, [one.message for one in held], perform, writes=0)
