"""What a workload's clients asked and were told. Checkers and statistics read nothing else."""

import math
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any, Self

from storeengine.errors import ConditionFailedError, TransactionConflictError

CONDITION_FAILED = ConditionFailedError.code
CONFLICT = TransactionConflictError.code
_TRANSACTIONS = ("transfer", "audit")


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    """It certainly changed nothing. A read that got no answer is failed too."""
    INDETERMINATE = "indeterminate"
    """A write that may have landed, or may land at any later time."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Operation:
    """One call. Times are seconds on the history's clock; `value` and `result` are JSON."""

    id: int
    client: int
    action: str
    key: str
    is_write: bool
    started_s: float
    ended_s: float
    outcome: Outcome
    value: Any = None
    result: Any = None
    error: str | None = None
    zone: str | None = None
    is_final: bool = False
    """Made after healing, for the checker. Statistics leave it out."""
    writes: int = 1
    """What it counts as once acknowledged: a send as its messages, and their delete as none."""

    @property
    def is_ok(self) -> bool:
        return self.outcome is Outcome.OK

    @property
    def is_acknowledged(self) -> bool:
        return self.is_write and self.is_ok

    @property
    def acknowledged_writes(self) -> int:
        return self.writes if self.is_acknowledged else 0

    @property
    def is_served(self) -> bool:
        """The store did its job, which may be to say that a condition is false."""
        return self.is_ok or self.error == CONDITION_FAILED

    @property
    def is_error(self) -> bool:
        """Clients' transactions conflict with each other, so that is neither served nor an error."""
        return not self.is_served and not (self.error == CONFLICT and self.action in _TRANSACTIONS)

    @property
    def latest_effect_s(self) -> float:
        return math.inf if self.outcome is Outcome.INDETERMINATE else self.ended_s

    @property
    def request(self) -> str:
        return self.action if self.value is None else f"{self.action} {_brief(self.value)}"

    def to_json(self) -> dict[str, Any]:
        document = {field.name: getattr(self, field.name) for field in fields(self)}
        return document | {"outcome": self.outcome.value}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        members: dict[str, Any] = {**document, "outcome": Outcome(document["outcome"])}
        return cls(**members)

    def __str__(self) -> str:
        if not self.is_ok:
            answer = f"{self.outcome} ({self.error})"
        else:
            answer = "ok" if self.is_write and self.result is None else _brief(self.result)
        return f"{self.key}: {self.request} → {answer}"


class History:
    """Operations in the order in which they ended. Any thread may add to it or read it."""

    def __init__(self) -> None:
        self.began_at = time.time()
        self._origin_s = time.monotonic()
        self._operations: list[Operation] = []
        self._lock = threading.Lock()

    def now(self) -> float:
        """Seconds since `began_at`, on a clock that cannot step back."""
        return round(time.monotonic() - self._origin_s, 6)

    def add(self, **members: Any) -> Operation:
        with self._lock:
            operation = Operation(id=len(self._operations), **members)
            self._operations.append(operation)
        return operation

    def operations(self, since: int = 0) -> list[Operation]:
        """Those whose id is `since` or more. A call that is under way is not among them."""
        with self._lock:
            return self._operations[since:]


def _brief(value: Any, most: int = 6) -> str:
    if isinstance(value, dict):
        parts = [f"{name}: {_brief(member)}" for name, member in value.items()]
    elif isinstance(value, list):
        parts = [_brief(member) for member in value]
    else:
        return "nothing" if value is None else str(value)
    more = f" and {len(parts) - most} more" if len(parts) > most else ""
    return f"[{', '.join(parts[:most])}{more}]"
