"""Counts calls, for a fault that is aimed at some of them. A call is a request with its retries."""

import orjson

from storeengine.faults.rules import Rule
from storeengine.traces import Trace

MAX_UNNAMED_ATTEMPTS = 12
"""No SDK tries more often, so a further copy of a request is its application's own new call."""

_MAX_REMEMBERED = 10_000


class CallCounter:
    def __init__(self) -> None:
        self._count = 0
        self._numbers: dict[bytes, int] = {}
        self._unnamed: tuple[int, int] = 0, 0
        """The hash of the last chosen request that had no invocation id, and how often it came."""

    def chooses(self, rule: Rule, trace: Trace) -> bool:
        """Ask once for each request that the rule matches."""
        if trace.invocation:
            if trace.invocation not in self._numbers:
                self._numbers[trace.invocation] = self._next()
                if len(self._numbers) > _MAX_REMEMBERED:
                    del self._numbers[next(iter(self._numbers))]
            return _is_chosen(rule, self._numbers[trace.invocation])
        digest = hash(orjson.dumps(trace.request))
        if digest == self._unnamed[0] and self._unnamed[1] < MAX_UNNAMED_ATTEMPTS:
            self._unnamed = digest, self._unnamed[1] + 1
            return True
        if is_chosen := _is_chosen(rule, self._next()):
            self._unnamed = digest, 1
        return is_chosen

    def _next(self) -> int:
        self._count += 1
        return self._count - 1


def _is_chosen(rule: Rule, number: int) -> bool:
    return rule.skip <= number and (rule.calls is None or number < rule.skip + rule.calls)
