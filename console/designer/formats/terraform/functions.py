"""Those of Terraform's functions that describe tables. Each raises ExpressionError or one of `MISUSE`."""

import itertools
import json
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from console.designer.formats.stand_ins import MAX_TEXT_CHARACTERS, StandIn, gap, inheriting, joined
from console.designer.formats.terraform.values import (
    Attributes,
    ExpressionError,
    Members,
    are_equal,
    pairs_of,
    to_flag,
    to_list,
    to_map,
    to_number,
    to_text,
    to_whole,
)

MISUSE = (TypeError, ValueError, LookupError, ArithmeticError, StopIteration)

_MAX_RANGE = 1024
_VERB = re.compile(r"(%[^a-zA-Z%]*[a-zA-Z%])")


def not_evaluated(what: str) -> StandIn:
    return gap("value", f"{what} (which Ringside does not evaluate)")


def _format(pattern: Any, *values: Any) -> str:
    pieces, rest = _VERB.split(to_text(pattern)), iter(values)
    for place in range(1, len(pieces), 2):
        if (verb := pieces[place]) == "%%":
            pieces[place] = "%"
        elif isinstance(value := next(rest), StandIn) or (
            verb in ("%s", "%v") and not isinstance(value, list | dict)
        ):
            pieces[place] = to_text(value)
        elif re.fullmatch(r"%0?\d?d", verb):
            pieces[place] = verb % to_whole(value)
        else:
            return not_evaluated(f"the format {verb}")
    return inheriting(joined(pieces), pattern)  # type: ignore[no-any-return]


def _join(separator: Any, *lists: Any) -> str:
    texts = [to_text(each) for values in lists for each in to_list(values)]
    return joined([piece for text in texts for piece in (to_text(separator), text)][1:])


def _replace(text: Any, old: Any, new: Any) -> Any:
    if re.fullmatch(r"/.+/", old):
        return not_evaluated("a regular expression")
    pieces = to_text(text).split(old) if old else ["", *to_text(text), ""]
    return inheriting(_join(new, pieces), text, old)


def _json_pieces(value: Any) -> Iterator[str]:
    if isinstance(value, StandIn):
        yield from ('"', value, '"')
    elif isinstance(value, list | dict):
        is_map = isinstance(value, dict)
        yield "{" if is_map else "["
        for place, (name, each) in enumerate(pairs_of(value)):
            yield "," * bool(place) + (f"{json.dumps(name)}:" if is_map else "")
            yield from _json_pieces(each)
        yield "}" if is_map else "]"
    else:
        yield to_text(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)


def _flatten(values: Any) -> list[Any]:
    return [one for each in to_list(values) for one in (_flatten(each) if isinstance(each, list) else [each])]


def _lookup(values: Any, name: Any, *default: Any) -> Any:
    is_there = isinstance(values, Attributes) or to_text(name) in to_map(values)
    return values[to_text(name)] if is_there else default[0]


def _merge(*maps: Any) -> dict[str, Any]:
    return {name: one for each in maps if each is not None for name, one in to_map(each).items()}


def _first_filled(*lists: Any) -> Any:
    return next(each for each in lists if to_list(each))


def _one(values: Any) -> Any:
    [found] = to_list(values) or [None]
    return found


def _range(*bounds: Any) -> list[Decimal]:
    numbers = [to_whole(each) for each in bounds]
    start, stop, *step = numbers if len(numbers) > 1 else (0, *numbers)
    if len(found := range(start, stop, *(step or [1 if start <= stop else -1]))) > _MAX_RANGE:
        raise ExpressionError(f"a range has more than {_MAX_RANGE:,} numbers")
    return list(map(Decimal, found))


def _product(*lists: Any) -> list[list[Any]]:
    if math.prod(map(len, lists)) > MAX_TEXT_CHARACTERS:
        raise ExpressionError("a product of sets is too large")
    return list(map(list, itertools.product(*map(to_list, lists))))


def _substr(text: Any, start: Any, length: Any) -> str:
    return to_text(text)[to_whole(start) :][: None if to_whole(length) < 0 else to_whole(length)]


def _of_text(change: Callable[..., str]) -> Callable[..., Any]:
    return lambda *texts: inheriting(change(*map(to_text, texts)), *texts)


def _or_null(convert: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda value: None if value is None else convert(value)


Functions = dict[str, Any]

ON_TEXT: Functions = {
    "format": _format,
    "jsonencode": lambda value: joined(_json_pieces(value)),
    "lower": _of_text(str.lower),
    "nonsensitive": lambda value: value,
    "replace": _replace,
    "sensitive": lambda value: value,
    "title": _of_text(lambda text: re.sub(r"\b\w", lambda found: found[0].upper(), text)),
    "tostring": _or_null(to_text),
    "trim": _of_text(str.strip),
    "trimprefix": _of_text(str.removeprefix),
    "trimspace": _of_text(str.strip),
    "trimsuffix": _of_text(str.removesuffix),
    "upper": _of_text(str.upper),
}
"""They keep what is known of a text."""

ON_SHAPE: Functions = {
    "coalescelist": _first_filled,
    "concat": lambda *lists: [each for values in lists for each in to_list(values)],
    "element": lambda values, place: to_list(values)[to_whole(place) % len(values)],
    "join": _join,
    "keys": lambda values: sorted(to_map(values)),
    "length": lambda values: Decimal(len(values)),
    "lookup": _lookup,
    "merge": _merge,
    "one": _one,
    "reverse": lambda values: to_list(values)[::-1],
    "slice": lambda values, start, stop: to_list(values)[to_whole(start) : to_whole(stop)],
    "tolist": _or_null(to_list),
    "tomap": _or_null(to_map),
    "values": lambda values: [each for _, each in pairs_of(to_map(values))],
}
"""They need their arguments to be known, but not what is inside those."""

ON_WHOLE: Functions = {
    "abs": lambda number: abs(to_number(number)),
    "alltrue": lambda values: all(map(to_flag, to_list(values))),
    "anytrue": lambda values: any(map(to_flag, to_list(values))),
    "ceil": lambda number: Decimal(math.ceil(to_number(number))),
    "coalesce": lambda *values: next(each for each in values if each not in (None, "")),
    "compact": lambda values: [to_text(each) for each in to_list(values) if each not in (None, "")],
    "contains": lambda values, value: any(are_equal(each, value) for each in to_list(values)),
    "distinct": lambda values: list({repr(each): each for each in to_list(values)}.values()),
    "endswith": lambda text, end: to_text(text).endswith(to_text(end)),
    "flatten": _flatten,
    "floor": lambda number: Decimal(math.floor(to_number(number))),
    "index": lambda values, value: Decimal(to_list(values).index(value)),
    "jsondecode": lambda text: json.loads(
        text, parse_int=to_number, parse_float=to_number, parse_constant=to_number
    ),
    "max": lambda *numbers: max(map(to_number, numbers)),
    "min": lambda *numbers: min(map(to_number, numbers)),
    "range": _range,
    "setproduct": _product,
    "setsubtract": lambda values, others: Members.of(list(set(to_list(values)) - set(to_list(others)))),
    "setunion": lambda *lists: Members.of([each for values in lists for each in to_list(values)]),
    "sort": lambda values: sorted(map(to_text, to_list(values))),
    "split": lambda mark, text: to_text(text).split(mark) if mark else list(to_text(text)),
    "startswith": lambda text, start: to_text(text).startswith(to_text(start)),
    "strcontains": lambda text, part: to_text(part) in to_text(text),
    "substr": _substr,
    "sum": lambda numbers: sum(map(to_number, to_list(numbers)), Decimal()),
    "tobool": _or_null(to_flag),
    "tonumber": _or_null(to_number),
    "toset": _or_null(lambda values: Members.of(to_list(values))),
    "zipmap": lambda names, values: dict(zip(map(to_text, to_list(names)), to_list(values), strict=True)),
}
"""They need everything in their arguments to be known."""
