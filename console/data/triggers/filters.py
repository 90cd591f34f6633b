"""Lambda's filters, which are EventBridge's patterns."""

import json
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from storeengine.items.types import Document

MAX_FILTERS = 5
MAX_CHARACTERS = 4096

Test: TypeAlias = Callable[[Any], bool]

_ABSENT = object()
_MAX_DEPTH = 64
_COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ON_TEXT: dict[str, Callable[[str, str], bool]] = {
    "prefix": str.startswith,
    "suffix": str.endswith,
    "equals-ignore-case": lambda text, wanted: text.lower() == wanted.lower(),
}


def matcher(patterns: Sequence[Document]) -> Callable[[Document], bool]:
    """Whether any of them matches a record, or there are none. Raises ValueError, with words for the user."""
    tests = [_pattern(pattern, 0) for pattern in patterns]
    if any(len(json.dumps(pattern, separators=(",", ":"))) > MAX_CHARACTERS for pattern in patterns):
        raise ValueError(f"A filter may have {MAX_CHARACTERS:,} characters.")

    def matches(record: Document) -> bool:
        seen = _with_parsed_body(record)
        return any(test(seen) for test in tests)

    return matches if tests else lambda _: True


def _with_parsed_body(record: Document) -> Document:
    with suppress(KeyError, ValueError, RecursionError):
        if isinstance(body := json.loads(record["body"]), dict):
            return record | {"body": body}
    return record


def _pattern(pattern: Any, depth: int) -> Test:
    if not isinstance(pattern, dict) or not pattern or depth > _MAX_DEPTH:
        raise ValueError('A filter is an object that names fields, such as {"eventName": ["INSERT"]}.')
    tests = [_member(name, wanted, depth + 1) for name, wanted in pattern.items()]
    return lambda value: any(all(test(one) for test in tests) for one in _elements(value))


def _member(name: str, wanted: Any, depth: int) -> Test:
    if name == "$or":
        if not isinstance(wanted, list) or len(wanted) < 2:
            raise ValueError("$or takes a list of at least two patterns.")
        choices = [_pattern(one, depth) for one in wanted]
        return lambda value: any(choice(value) for choice in choices)
    test = _pattern(wanted, depth) if isinstance(wanted, dict) else _leaf(name, wanted)
    return lambda value: test(value.get(name, _ABSENT) if isinstance(value, dict) else _ABSENT)


def _leaf(name: str, wanted: Any) -> Test:
    if not isinstance(wanted, list) or not wanted:
        raise ValueError(f"{name} needs a list of values, or a pattern of its own.")
    tests = [_rule(one) for one in wanted]
    # To a rule, an object is no value: even `exists` sees only leaves.
    return lambda value: any(
        test(_ABSENT if isinstance(one, dict) else one) for one in _elements(value) for test in tests
    )


def _elements(value: Any) -> Iterator[Any]:
    waiting = [value]
    while waiting:
        if isinstance(one := waiting.pop(), list):
            waiting += one or [_ABSENT]
        else:
            yield one


def _rule(rule: Any) -> Test:
    if not isinstance(rule, dict | list):
        return lambda value: value == rule and isinstance(value, bool) == isinstance(rule, bool)
    match list(rule.items()) if isinstance(rule, dict) else None:
        case [("exists", bool(wanted))]:
            return lambda value: (value is not _ABSENT) == wanted
        case [("numeric", list(terms))] if len(terms) in (2, 4):
            return _numeric(list(zip(terms[::2], terms[1::2], strict=True)))
        case [("anything-but", unwanted)] if unwanted != [] and "anything-but" not in _names(unwanted):
            tests = [_rule(one) for one in (unwanted if isinstance(unwanted, list) else [unwanted])]
            return lambda value: value is not _ABSENT and not any(test(value) for test in tests)
        case [(name, str(text))] if name in _ON_TEXT:
            return lambda value: isinstance(value, str) and _ON_TEXT[name](value, text)
        case [("prefix" | "suffix" as name, {"equals-ignore-case": str(text)})]:
            return lambda value: isinstance(value, str) and _ON_TEXT[name](value.lower(), text.lower())
    raise ValueError(
        f"{json.dumps(rule)[:100]} is not a rule. The rules are a plain value, prefix, suffix, "
        "equals-ignore-case, anything-but, numeric and exists."
    )


def _names(rules: Any) -> set[str]:
    return {name for rule in _elements(rules) if isinstance(rule, dict) for name in rule}


def _numeric(terms: list[tuple[Any, Any]]) -> Test:
    if not all(isinstance(sign, str) and sign in _COMPARISONS and _is_number(to) for sign, to in terms):
        raise ValueError('numeric takes comparisons with numbers, such as [">", 0, "<=", 5].')
    return lambda value: _is_number(value) and all(_COMPARISONS[sign](value, to) for sign, to in terms)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)
