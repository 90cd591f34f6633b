"""What a checker finds, and the verdict that follows from it."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeAlias, TypeVar

from console.lab.history import Operation

MIN_ACKNOWLEDGED = 100
MAX_VIOLATIONS_OF_A_KIND = 3

T = TypeVar("T")


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Violation:
    kind: str
    message: str
    proof: tuple[Operation, ...]
    """The few operations that cannot all be true, by their start."""

    def to_json(self) -> dict[str, Any]:
        proof = [one.to_json() | {"text": str(one)} for one in self.proof]
        return {"kind": self.kind, "message": self.message, "proof": proof}


@dataclass(frozen=True, slots=True)
class Result:
    verdict: Verdict
    reason: str
    acknowledged: int
    lost: tuple[Operation, ...]
    """Every acknowledged write that is provably gone."""
    eventual_reads: int
    stale_reads: int
    """Eventual reads that missed a write acknowledged before they began. That is allowed."""
    violations: tuple[Violation, ...]
    """The first few of each kind."""
    doubt: str = ""
    """What could not be checked, whatever the verdict."""

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "reason": self.reason,
            "doubt": self.doubt,
            "acknowledged": self.acknowledged,
            "lost": len(self.lost),
            "lost_writes": [one.to_json() | {"text": str(one)} for one in self.lost],
            "eventual_reads": self.eventual_reads,
            "stale_reads": self.stale_reads,
            "violations": [violation.to_json() for violation in self.violations],
        }


class _OutOfTimeError(Exception):
    pass


class Findings:
    """A checker's notes. What is noted before its time runs out still counts."""

    def __init__(self, time_limit_s: float) -> None:
        self.violations: dict[str, list[Violation]] = defaultdict(list)
        self.lost: dict[tuple[int, str], Operation] = {}
        self.doubts: list[str] = []
        self.remark = ""
        """What a pass should add, to show what the history was put through."""
        self.eventual_reads = self.stale_reads = 0
        self._deadline_s = time.monotonic() + time_limit_s

    def violation(self, kind: str, message: str, *proof: Operation) -> None:
        if len(self.violations[kind]) < MAX_VIOLATIONS_OF_A_KIND:
            ordered = sorted({one.id: one for one in proof}.values(), key=lambda one: one.started_s)
            self.violations[kind].append(Violation(kind, message, tuple(ordered)))

    def lose(self, write: Operation, *proof: Operation) -> None:
        """`write` may be one part of a batch."""
        self.lost[write.id, write.request] = write
        message = f"{write.key} acknowledged “{write.request}”, but a later call found no trace of it."
        self.violation("lost-write", message, write, *proof)

    def doubt(self, reason: str) -> None:
        """Something could not be checked, so the history cannot pass."""
        self.doubts.append(reason)

    def eventual_read(self, *, is_stale: bool) -> None:
        self.eventual_reads += 1
        self.stale_reads += is_stale

    def in_time(self, things: Iterable[T]) -> Iterator[T]:
        """Iterate, and end the check if its time runs out."""
        for thing in things:
            if time.monotonic() >= self._deadline_s:
                raise _OutOfTimeError
            yield thing


Checker: TypeAlias = Callable[[Sequence[Operation], Findings], None]


def judge(
    checker: Checker,
    operations: Sequence[Operation],
    *,
    time_limit_s: float = 30,
    min_acknowledged: int = MIN_ACKNOWLEDGED,
) -> Result:
    """A violation fails a history however short or unfinished it is. Only a whole check can pass it."""
    findings = Findings(time_limit_s)
    try:
        checker(operations, findings)
    except _OutOfTimeError:
        findings.doubts.insert(0, f"The checker did not finish in {time_limit_s:g} s.")
    acknowledged = sum(one.acknowledged_writes for one in operations)
    if acknowledged < (needed := max(min_acknowledged, 1)):
        findings.doubt(f"Too little traffic: {acknowledged} of the {needed} acknowledged writes needed.")
    violations = tuple(violation for kind in findings.violations.values() for violation in kind)
    if findings.lost:
        verdict, reason = Verdict.FAILED, f"Lost {len(findings.lost)} of {acknowledged} acknowledged writes."
    elif violations:
        verdict, reason = Verdict.FAILED, violations[0].message
    elif findings.doubts:
        verdict, reason = Verdict.UNKNOWN, findings.doubts[0]
    else:
        verdict = Verdict.PASSED
        reason = f"No violation in {len(operations)} operations. {findings.remark}".strip()
    lost = tuple(sorted(findings.lost.values(), key=lambda one: one.started_s))
    doubt = next(iter(findings.doubts), "")
    return Result(
        verdict, reason, acknowledged, lost, findings.eventual_reads, findings.stale_reads, violations, doubt
    )
