"""What the workloads share whose keys are single items of a leader table."""

from abc import abstractmethod
from functools import partial
from typing import Any

from console.lab.history import Operation
from console.lab.workloads.base import Deadline, TableWorkload, keyed_by
from console.lab.workloads.client import Client
from storeengine.items.types import Document


class ItemWorkload(TableWorkload):
    @abstractmethod
    def content(self, item: Document) -> Any:
        """What a read of the item records. An absent item is empty."""

    def definition(self) -> Document:
        return keyed_by("id")

    def read(self, client: Client, key: str) -> Operation:
        return client.read("read", key, lambda: self.content(self.get(client, key, consistent=True)))

    def peek(self, client: Client, key: str) -> Operation:
        return client.read("peek", key, lambda: self.content(self.get(client, key, consistent=False)))

    def read_back(self, client: Client, deadline: Deadline) -> None:
        for key in self.keys_used():
            deadline.insist(partial(self.read, client, key))
            if deadline.is_over:
                return
