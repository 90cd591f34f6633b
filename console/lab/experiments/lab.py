"""What a run gives its experiment. Whatever is made through it is removed when the run ends."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

from django.conf import settings

from console.access.accounts.own_client import access_key
from console.cluster import faults
from console.cluster.models import Fault, Node
from console.lab.experiments.models import ExperimentRun
from console.lab.history import History
from console.lab.runs import regions
from console.lab.runs.runner import Runner
from console.lab.workloads.client import Client, Endpoint
from storeengine.items.types import Document

_FAULT_S = 60


class Lab:
    """Once the run is to stop, the next step, fault or wait raises."""

    def __init__(self, runner: Runner[ExperimentRun]) -> None:
        self.wait_for = runner.wait_for
        self._stop_if_asked = runner.stop_if_asked
        self._run = runner.run
        self._tables: list[str] = []
        self._clients: list[Client] = []

    @cached_property
    def nodes(self) -> dict[str, str]:
        """Each node's zone."""
        return dict(Node.objects.order_by("id").values_list("name", "zone"))

    @property
    def zones(self) -> list[str]:
        return sorted(set(self.nodes.values()))

    @cached_property
    def endpoint(self) -> Endpoint:
        url, region = settings.RINGSIDE_API_URL, settings.RINGSIDE_REGION
        return Endpoint(url, *access_key(), region, tuple(self.zones), "ringside-experiment")

    def step(self, text: str) -> None:
        """Tell the user what happens next."""
        self._stop_if_asked()
        self._run.step = text

    def connect(self, zone: str | None = None, timeout_s: float = 15) -> Client:
        """A client for one thread."""
        client = Client(self.endpoint, History(), len(self._clients), zone=zone, timeout_s=timeout_s)
        self._clients.append(client)
        return client

    def name(self, label: str) -> str:
        """A table or a queue of this name is deleted with the run."""
        return self._run.prefix + label

    def table(self, label: str, definition: Document) -> str:
        """Create a table from the members of CreateTable, and return its name once it is active."""
        return self.tables({label: definition})[label]

    def tables(self, definitions: Mapping[str, Document]) -> dict[str, str]:
        """Several at once, by their labels."""
        self.step("Creating a scratch table" if len(definitions) == 1 else "Creating scratch tables")
        names = {label: self.name(label) for label in definitions}
        self._tables += names.values()
        clients = [self.connect() for _ in names]
        with ThreadPoolExecutor(len(names)) as threads:
            list(threads.map(self._create, clients, names.values(), definitions.values()))
        return names

    def regions(self, count: int) -> list[str]:
        """The home Region first. If the cluster has too few, the run gets scratch ones."""
        return regions.at_least(count)[:count]

    def start_fault(self, kind: str, **members: Any) -> Fault:
        """Raises FaultError. The guard on last copies protects every table but the run's own."""
        self._stop_if_asked()
        members = {"seconds": _FAULT_S} | members
        return faults.start(
            kind, started_by="An experiment", owner=self._run.owner, expendable=self._tables, **members
        )

    def end_fault(self, fault: Fault) -> None:
        faults.end(fault)

    @contextmanager
    def fault(self, kind: str, **members: Any) -> Iterator[Fault]:
        fault = self.start_fault(kind, **members)
        try:
            yield fault
        finally:
            self.end_fault(fault)

    def close(self) -> None:
        for client in self._clients:
            client.close()
        self._run.step = "Cleaning up"

    def _create(self, client: Client, table: str, definition: Document) -> None:
        named = {"TableName": table}
        with closing(client):
            client.send("CreateTable", {"BillingMode": "PAY_PER_REQUEST", **definition, **named})
            self.wait_for(
                lambda: client.call("DescribeTable", named)["Table"]["TableStatus"] == "ACTIVE",
                "a scratch table",
            )
