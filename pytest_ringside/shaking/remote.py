"""A shake as the cluster has it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from pytest_ringside.background import heartbeat
from pytest_ringside.errors import RestError
from pytest_ringside.rest import Rest


@dataclass(frozen=True)
class Shake:
    rest: Rest
    path: str

    def begin_run(self) -> Any:
        """None once the shake has ended, as its runs take turns."""
        return self.rest.call("POST", f"{self.path}runs/")["run"]

    def finish_run(self, run: Mapping[str, Any], ending: Mapping[str, Any]) -> None:
        self.rest.call("POST", f"{self.path}runs/{run['number']}/finish/", ending)

    def report(self) -> Any:
        return self.rest.call("GET", self.path)

    def delete(self) -> None:
        self.rest.call("DELETE", self.path)


@contextmanager
def started(rest: Rest, body: Mapping[str, Any]) -> Iterator[Shake]:
    """It ends with the block, and its faults with it."""
    path = f"shakes/{rest.call('POST', 'shakes/', {**body, 'in_place': True})['id']}/"
    try:
        with heartbeat(lambda: rest.call("POST", f"{path}renew/")):
            yield Shake(rest, path)
    finally:
        with suppress(RestError):
            rest.call("POST", f"{path}stop/")
