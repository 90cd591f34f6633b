"""What can happen to a request on AWS, and the API faults that make it happen to one call."""

import re
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from msgspec import Struct

from storeengine.items.types import Document

Family: TypeAlias = Literal["resent", "redelivered", "order", "unprocessed", "page", "stale", "late", "error"]
"""A program that fails under two happenings of one family, on one pattern, has one mistake."""


@dataclass(frozen=True, slots=True)
class Happening:
    name: str
    words: str
    """They follow "When"."""
    family: Family
    faults: tuple[Document, ...]
    """The first is aimed at the chosen call, and the others at whichever they can hit."""
    may_give_up: bool = False
    """Whether a program is always within its rights to fail under it."""
    column: str = ""
    """The happening that it is shown with, if it is a variant of one."""


LATE_MS = 1500
"""Longer than a program that only sleeps is likely to, and shorter than one that waits will."""


def _lasting(kind: str) -> Document:
    """Long enough to use up most programs' own retries."""
    return {"kind": kind, "calls": 12}


_ONCE = {"count": 1}
_ALL_BUT_ONE = {"kind": "unprocessed", "entries": 100}
_ONE_ITEM = {"kind": "short-page", "entries": 1, **_ONCE}
_ALL = (
    Happening(
        "lost-reply", "it lands and its reply is lost", "resent", ({"kind": "error-after-write", **_ONCE},)
    ),
    Happening("duplicate", "its message comes twice", "resent", ({"kind": "duplicate", **_ONCE},)),
    Happening("redeliver", "the batch is delivered again", "redelivered", ({"kind": "redeliver", **_ONCE},)),
    Happening("unprocessed", "some entries are not processed", "unprocessed", (_ALL_BUT_ONE | _ONCE,)),
    Happening("short-page", "the page ends early", "page", (_ONE_ITEM,)),
    Happening("empty-page", "the page is empty", "page", ({"kind": "empty-page", **_ONCE},)),
    Happening(
        "empty-second-page",
        "the second page is empty",
        "page",
        (_ONE_ITEM, {"kind": "empty-page", **_ONCE}),
        column="empty-page",
    ),
    Happening(
        "stale-read", "the answer is from before the last write", "stale", ({"kind": "stale-read", **_ONCE},)
    ),
    Happening(
        "late-replication",
        "replication is late",
        "late",
        ({"kind": "late-replication", "delay_ms": LATE_MS, **_ONCE},),
    ),
    Happening("reorder", "its messages come in reverse order", "order", ({"kind": "reorder"},)),
    Happening(
        "late-message",
        "its message comes late",
        "order",
        ({"kind": "reorder", "delay_ms": 500, **_ONCE},),
        column="reorder",
    ),
    Happening(
        "throttle",
        "it is throttled until the SDK gives up",
        "error",
        ({"kind": "throttle", "calls": 1},),
        True,
    ),
    Happening("conflict", "it conflicts with a transaction", "error", ({"kind": "conflict", **_ONCE},), True),
    Happening(
        "unprocessed-again",
        "entries are not processed, again and again",
        "unprocessed",
        (_ALL_BUT_ONE | {"count": 6},),
        True,
        "unprocessed",
    ),
    Happening(
        "error", "it gets a 500 until the SDK gives up", "error", ({"kind": "error", "calls": 1},), True
    ),
    Happening(
        "throttle-lasting", "it is throttled for long", "error", (_lasting("throttle"),), True, "throttle"
    ),
    Happening(
        "conflict-lasting", "it conflicts again and again", "error", (_lasting("conflict"),), True, "conflict"
    ),
    Happening("error-lasting", "it gets a 500 for long", "error", (_lasting("error"),), True, "error"),
    Happening("throttle-once", "it is throttled once", "error", ({"kind": "throttle", **_ONCE},)),
    Happening("error-once", "it gets a 500 once", "error", ({"kind": "error", **_ONCE},)),
)
HAPPENINGS = {happening.name: happening for happening in _ALL}
"""Those that are likeliest to show a bug come first."""

ONCE = ("throttle-once", "error-once")
"""An SDK hides these from its program, so one run can try them on several patterns."""

LASTING = {name: f"{name}-lasting" for name in ("throttle", "conflict", "error")}
"""Each is tried only where a program has outlived the happening that it follows."""

_TOKEN = re.compile(r"([a-z-]+):([A-Za-z]{1,64}):([0-9a-f]{16}):([0-9]{1,6})")


class Shot(Struct, frozen=True):
    """A happening that is aimed at one call of a pattern, which is counted from 0."""

    happening: str
    operation: str
    aim: str
    call: int

    def __str__(self) -> str:
        return f"{self.happening}:{self.operation}:{self.aim}:{self.call}"

    @classmethod
    def parse(cls, token: str) -> Self:
        if not (found := _TOKEN.fullmatch(token)) or found[1] not in HAPPENINGS:
            raise ValueError(
                "A run is named as a finding shows it, such as lost-reply:PutItem:0123456789abcdef:0."
            )
        return cls(found[1], found[2], found[3], int(found[4]))

    @property
    def faults(self) -> list[Document]:
        """Bodies for `POST faults/`, but for their `seconds`."""
        aim = {"operations": [self.operation], "pattern": self.aim}
        first, *others = HAPPENINGS[self.happening].faults
        return [
            first | aim | {"skip": self.call},
            *(other | aim | {"skip": self.call + 1} for other in others),
        ]

    @property
    def variables(self) -> dict[str, str]:
        """An SDK that is going to give up may as well do it before its pauses grow long."""
        return {"AWS_MAX_ATTEMPTS": "2"} if any("calls" in fault for fault in self.faults) else {}
