"""Counts calls, for a fault that is aimed at some of them. A call is a request with its retries."""

from typing import TypeVar

import orjson

from storeengine.faults.rules import Rule
from storeengine.traces import Trace

MAX_UNNAMED_ATTEMPTS = 12
"""No SDK tries more often, so a further copy of a request is its application's own new call."""

_MAX_REMEMBERED = 10_000
_FAILING_KINDS = ("throttle", "error", "error-after-write", "conflict")

_Key = TypeVar("_Key")


class CallCounter:
    def __init__(self) -> None:
        self._count = 0
        self._numbers: dict[bytes, int] = {}
        """By invocation id."""
        self._attempts: dict[int, int] = {}
        """How often each chosen request without an invocation id has come, by its hash."""

    def chooses(self, rule: Rule, trace: Trace) -> bool:
        """Ask once for each request that the rule matches."""
        if not trace.invocation:
            return self._chooses_unnamed(rule, trace)
        if (number := self._numbers.get(trace.invocation)) is None:
            number = self._next()
            # All later calls fare alike, and must not crowd these out.
            if number < rule.skip + (rule.calls or 0):
                _keep(self._numbers, trace.invocation, number)
        return _is_chosen(rule, number)

    def _chooses_unnamed(self, rule: Rule, trace: Trace) -> bool:
        """A copy of a request that the fault has failed is taken for its retry."""
        if rule.calls is None or rule.kind not in _FAILING_KINDS:
            return _is_chosen(rule, self._next())
        digest = hash((trace.operation, _text_of(trace.request)))
        attempts = self._attempts.pop(digest, 0)
        if not (attempts or _is_chosen(rule, self._next())):
            return False
        if attempts + 1 < MAX_UNNAMED_ATTEMPTS:
            _keep(self._attempts, digest, attempts + 1)
        return True

    def _next(self) -> int:
        self._count += 1
        return self._count - 1


def _keep(numbers: dict[_Key, int], key: _Key, number: int) -> None:
    numbers[key] = number
    if len(numbers) > _MAX_REMEMBERED:
        del numbers[next(iter(numbers))]


def _text_of(request: object) -> bytes:
    try:
        return orjson.dumps(request)
    except orjson.JSONEncodeError:
        # It is nested more deeply than any valid request.
        return b""


def _is_chosen(rule: Rule, number: int) -> bool:
    return rule.skip <= number and (rule.calls is None or number < rule.skip + rule.calls)
