"""Terraform's values: text, Decimal, bool, None, list and dict. One that is not known is a StandIn."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from console.designer.formats.stand_ins import Effort, StandIn, gap


class ExpressionError(Exception):
    """What Terraform would refuse too, and what its `try` and `can` catch."""


class Members(list[Any]):
    """A set. It has no places, so a loop takes each member as its own key."""

    @classmethod
    def of(cls, values: list[Any]) -> "Members":
        distinct = {repr(each): each for each in values}.values()
        is_ordered = {type(each) for each in distinct} in ({str}, {Decimal})
        return cls(sorted(distinct) if is_ordered else distinct)


class Attributes(dict[str, Any]):
    """Those of a resource. What the file does not set, AWS decides."""

    def __init__(self, address: str, values: dict[str, Any]) -> None:
        super().__init__({name: each for name, each in values.items() if each is not None})
        self.address = address

    def __missing__(self, name: str) -> StandIn:
        return after_apply(f"{self.address}.{name}")


def after_apply(reference: str, guess: str | None = None) -> StandIn:
    name = reference.removeprefix("data.").partition(".")[2] or reference
    return gap(name, f"{reference} (known only when Terraform runs)", guess)


def derived(unknowns: list[StandIn]) -> StandIn:
    """What is worked out from these is not known either."""
    made = gap(f"from {unknowns[0].removeprefix('from-'):.60}", "")
    return StandIn(made, [cause for each in unknowns for cause in each.causes], made.template)


def unknowns_in(value: Any, effort: Effort) -> Iterator[StandIn]:
    effort.spend(value)
    if isinstance(value, StandIn):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from unknowns_in(each, effort)


def pairs_of(collection: Any) -> list[tuple[Any, Any]]:
    """Keys and values, in the order of Terraform's loops."""
    if isinstance(collection, dict):
        return [(name, collection[name]) for name in sorted(collection)]
    if isinstance(collection, Members):
        return [(each, each) for each in collection]
    return [(Decimal(place), each) for place, each in enumerate(to_list(collection))]


def to_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, str):
        return value
    raise ExpressionError("text is needed")


def to_number(value: Any) -> Decimal:
    try:
        number = Decimal(to_text(value))
    except (ExpressionError, InvalidOperation):
        raise ExpressionError("a number is needed") from None
    if not number.is_finite() or abs(number.adjusted()) > 100:
        raise ExpressionError("a number is out of range")
    return number


def to_whole(value: Any) -> int:
    if (number := to_number(value)) != int(number):
        raise ExpressionError("a whole number is needed")
    return int(number)


def to_flag(value: Any) -> bool:
    if isinstance(value, bool) or value in ("true", "false"):
        return value in (True, "true")
    raise ExpressionError("true or false is needed")


def to_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ExpressionError("a list is needed")
    return list(value)


def to_map(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ExpressionError("a map is needed")
    return value


def are_equal(left: Any, right: Any) -> bool:
    """To Python, true is 1."""
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
