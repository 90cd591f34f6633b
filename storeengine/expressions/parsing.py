"""From a request's expression to something that can be applied to items."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from storeengine.errors import SerializationError, ValidationError
from storeengine.expressions.binding import Binder
from storeengine.expressions.condition import Condition
from storeengine.expressions.grammar import Node, Syntax, read_condition, read_projection, read_update
from storeengine.expressions.key_condition import KeyTerm, key_terms
from storeengine.expressions.placeholders import Placeholders
from storeengine.expressions.projection import Projection
from storeengine.expressions.update import Update

_MAX_EXPRESSION_BYTES = 4096
_CACHED_EXPRESSIONS = 512

_Result = TypeVar("_Result")


def parse_condition(
    text: str, placeholders: Placeholders, parameter: str = "ConditionExpression"
) -> Condition:
    """A condition or a filter. `parameter` is what errors call it."""
    return _parse(parameter, text, placeholders, read_condition, _condition)


def parse_key_condition(text: str, placeholders: Placeholders) -> tuple[KeyTerm, ...]:
    condition = _parse(
        "KeyConditionExpression", text, placeholders, read_condition, _condition, in_order=True
    )
    return key_terms(condition.predicate)


def parse_update(text: str, placeholders: Placeholders) -> Update:
    return _parse("UpdateExpression", text, placeholders, read_update, _update)


def parse_projection(text: str, placeholders: Placeholders) -> Projection:
    return _parse("ProjectionExpression", text, placeholders, read_projection, _projection)


def _condition(binder: Binder, roots: tuple[Node, ...]) -> Condition:
    return Condition(binder.predicate(*roots))


def _update(binder: Binder, roots: tuple[Node, ...]) -> Update:
    return Update(map(binder.action, roots))


def _projection(binder: Binder, roots: tuple[Node, ...]) -> Projection:
    return Projection(map(binder.path, roots))


def _parse(
    parameter: str,
    text: object,
    placeholders: Placeholders,
    read: Callable[[str], Syntax],
    bind: Callable[[Binder, tuple[Node, ...]], _Result],
    *,
    in_order: bool = False,
) -> _Result:
    """An undefined placeholder is reported before any wrong operand, unless faults are met `in_order`."""
    if not isinstance(text, str):
        raise SerializationError(f"{parameter} must be a string")
    try:
        syntax = _syntax(read, text)
        if in_order:
            bound = bind(Binder(placeholders), syntax.roots)
            placeholders.use(syntax.placeholders)
            return bound
        placeholders.use(syntax.placeholders)
        return bind(Binder(placeholders), syntax.roots)
    except ValidationError as error:
        raise ValidationError(f"Invalid {parameter}: {error.message}") from None


@lru_cache(maxsize=_CACHED_EXPRESSIONS)
def _syntax(read: Callable[[str], Syntax], text: str) -> Syntax:
    # An unpaired surrogate would be quoted in the syntax error, which then could not be sent.
    encoded = text.encode(errors="replace")
    if not encoded:
        raise ValidationError("The expression can not be empty;")
    if len(encoded) > _MAX_EXPRESSION_BYTES:
        size = "" if read is read_update else f" expression size: {len(encoded)}"
        raise ValidationError(f"Expression size has exceeded the maximum allowed size;{size}")
    return read(encoded.decode())
