"""A shake as the cluster has it, for the two runners: `ringside shake` and the plugin."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from pytest_ringside.background import heartbeat
from pytest_ringside.errors import RestError
from pytest_ringside.rest import Rest

_SILENCE_S = 30.0
"""The cluster gives a runner no longer."""


@dataclass(frozen=True)
class RemoteShake:
    rest: Rest
    path: str

    @classmethod
    def start(cls, rest: Rest, wanted: Mapping[str, Any]) -> Self:
        return cls(rest, f"shakes/{rest.call('POST', 'shakes/', wanted)['id']}/")

    @contextmanager
    def attended(self) -> Iterator[Self]:
        """It ends with the block, and its faults with it."""
        is_lost = False
        try:
            with heartbeat(lambda: self.rest.call("POST", f"{self.path}renew/")):
                yield self
        except RestError as error:
            is_lost = not error.status
            raise
        finally:
            if not is_lost:
                with suppress(RestError):
                    self._call("POST", "stop/")

    def ask_for_run(self) -> Any:
        """The reply's `run` is None if another must end first, or if the shake `has_ended`."""
        return self._call("POST", "runs/")

    def calm_run(self, run: Mapping[str, Any]) -> None:
        self._call("POST", f"runs/{run['number']}/calm/")

    def finish_run(self, run: Mapping[str, Any], ending: Mapping[str, Any]) -> None:
        self._call("POST", f"runs/{run['number']}/finish/", ending)

    def report(self) -> Any:
        return self._call("GET", "")

    def delete(self) -> None:
        self._call("DELETE", "")

    def _call(self, method: str, path: str, body: object = None) -> Any:
        """Copying or comparing much data is slow. A cluster that is only busy still answers a small call."""
        hasty = replace(self.rest, timeout_s=_SILENCE_S)
        patient = replace(self.rest, while_waiting=lambda: hasty.call("GET", self.path))
        return patient.call(method, self.path + path, body)
