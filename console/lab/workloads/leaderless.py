"""What the workloads on leaderless tables share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from console.lab.checkers.result import Findings
from console.lab.history import Operation
from console.lab.workloads.base import Deadline, TableWorkload, WorkloadError
from console.lab.workloads.client import Client
from console.lab.workloads.settings import Setting, SettingError
from storeengine.items.types import Document

QUORUMS = (
    Setting("n", 3, "Homes of each item, at most the number of nodes", most=9),
    Setting("r", 2, "Answers that a read waits for", most=9),
    Setting("w", 2, "Copies that a write waits for", most=9),
    Setting("sloppy", True, "Whether other nodes stand in for homes"),
    Setting("buffered", False, "Whether copies answer before they flush"),
)

_ROUND_S = 1


class LeaderlessWorkload(TableWorkload):
    @classmethod
    def validate(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        options = super().validate(given)
        for name in ("r", "w"):
            if options[name] > options["n"]:
                message = f"{name} is {options[name]}, but must be at most n, which is {options['n']}."
                raise SettingError(name if name in given else "n", message)
        return options

    @abstractmethod
    def peek(self, client: Client, key: str) -> Operation:
        """Read a key's members."""

    def tags(self, **more: str) -> list[Document]:
        quorums = {setting.name: self.options[setting.name] for setting in QUORUMS}
        return replication_tags(mode="leaderless", **quorums, **more)

    def settle(self, client: Client, deadline: Deadline, *, r: int, zones: Sequence[str | None]) -> None:
        """Read every key from each zone with another R, round after round, until the checker is sure."""
        try:
            request = {
                "ResourceArn": self.wait_active(client, deadline)["TableArn"],
                "Tags": replication_tags(r=r),
            }
            self.administer(client, deadline, "TagResource", request)
            self.wait_active(client, deadline)
        except WorkloadError:
            return
        with ExitStack() as stack:
            readers = [stack.enter_context(closing(self.client(zone=zone, is_final=True))) for zone in zones]
            for _ in deadline.attempts(_ROUND_S):
                for key in self.keys_used():
                    for reader in readers:
                        deadline.insist(partial(self.peek, reader, key))
                        if deadline.is_over:
                            return
                self.examine(self.history.operations(), findings := Findings(time_limit_s=float("inf")))
                if not findings.doubts:
                    return


def replication_tags(**settings: Any) -> list[Document]:
    return [{"Key": f"ringside:{name}", "Value": str(value).lower()} for name, value in settings.items()]
