"""What the application got from a step, and how two of those differ."""

import re
from collections import Counter
from dataclasses import dataclass, field

import orjson

from storeengine.items.types import Document, Item
from storeengine.traces import Trace

_EXAMPLE_CHARACTERS = 1000
_LONG_VALUE = re.compile(r'("[SB]":"(?:[^"\\]|\\.){80})(?:[^"\\]|\\.)+')


@dataclass(slots=True)
class Answer:
    error: str = ""
    message: str = ""
    count: int = 0
    items: list[Item] = field(default_factory=list)
    rest: list[object] = field(default_factory=list)
    """What the replies held besides lists of items."""

    def take(self, trace: Trace) -> None:
        if trace.failure is not None:
            self.error, self.message = trace.failure.code, trace.failure.message
            return
        reply = trace.reply
        self.count += reply.get("Count", len(reply.get("Items", ())))
        self.items += reply.get("Items", ())
        if trace.operation == "BatchGetItem":
            self.items += (item for items in reply["Responses"].values() for item in items)
            return
        self.rest += (reply[name] for name in ("Item", "Attributes", "Responses") if name in reply)
        if trace.operation == "BatchExecuteStatement":
            for error in (one["Error"] for one in reply["Responses"] if "Error" in one):
                self.error, self.message = error["Code"], error.get("Message", "")


def difference(before: Answer, after: Answer, *, in_order: bool) -> Document | None:
    """In words, with an example from each side."""
    if before.error != after.error:
        return _example(f"It ended with {before.error or 'no error'}, and now with {after.error or 'none'}.")
    old, new = ([*map(_text, one.items)] for one in (before, after))
    lost, gained = [*(Counter(old) - Counter(new)).elements()], [*(Counter(new) - Counter(old)).elements()]
    if lost and len(lost) == len(gained):
        # The same item on both sides, if it has only lost or gained attributes.
        first = orjson.loads(lost[0])
        twin = max(gained, key=lambda one: sum(first.get(k) == v for k, v in orjson.loads(one).items()))
        names = sorted(first.keys() - orjson.loads(twin).keys())
        lacks = f" One now lacks {', '.join(names)}." if names else ""
        return _example(f"{len(lost):,} of its {len(old):,} items differ.{lacks}", lost[0], twin)
    if lost or gained or before.count != after.count:
        words = f"It found {len(old) or before.count:,} items, and now finds {len(new) or after.count:,}."
        return _example(words, *(one[0] if one else None for one in (lost, gained)))
    if _text(before.rest) != _text(after.rest):
        return _example("Its reply differs.", _text(before.rest), _text(after.rest))
    return _example("Its items come in another order.") if in_order and old != new else None


def excerpt(value: object) -> str:
    return _cut(_text(value))


def _example(words: str, before: str | None = None, after: str | None = None) -> Document:
    return {"words": words, "before": before and _cut(before), "after": after and _cut(after)}


def _text(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def _cut(text: str) -> str:
    text = _LONG_VALUE.sub(r"\1…", text)
    return text if len(text) <= _EXAMPLE_CHARACTERS else text[:_EXAMPLE_CHARACTERS] + "…"
