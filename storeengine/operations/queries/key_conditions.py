"""Fits a Query's key condition to a table or index: one partition, and an interval of its sort keys."""

from collections.abc import Sequence

from storeengine.errors import ValidationError
from storeengine.expressions import KeyTerm
from storeengine.items.indexes import index_partition
from storeengine.items.keys import ItemKey, pack, prefix_end
from storeengine.items.schema import KeyAttribute
from storeengine.operations.queries.sources import Source
from storeengine.operations.requests.keys import partition_bytes, sort_bytes
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.storage.store import SortInterval

_NOT_SUPPORTED = "Query key condition not supported"


def select_keys(source: Source, terms: Sequence[KeyTerm]) -> tuple[bytes, SortInterval]:
    """Every partition attribute must be given, then sort attributes from the left. The last may vary."""
    keys = source.keys
    by_attribute = {term.attribute: term for term in terms}
    if len(terms) > 2 >= len(keys.attributes):
        raise ValidationError(
            f"The number of query conditions ({len(terms)}) exceeds the number of key attributes defined in "
            f"the schema ({len(keys.attributes)})"
        )
    parts = [partition_bytes(each, _equality(each, by_attribute).values[0]) for each in keys.partition]
    partition = parts[0] if source.index is None else index_partition(source.index, parts)
    sort_terms = len(terms) - len(parts)
    if sort_terms == 0:
        return partition, SortInterval()
    if sort_terms > len(keys.sort):
        raise ValidationError(_NOT_SUPPORTED)
    if len(keys.sort) > 1:
        _check_no_gap(keys.sort, by_attribute)
    *fixed, last = keys.sort[:sort_terms]
    term = _term_for(last, by_attribute)
    if source.index is None:
        return partition, _interval(last, term, None)
    prefix = b"".join(pack(sort_bytes(each, _equality(each, by_attribute).values[0])) for each in fixed)
    return partition, _interval(last, term, prefix)


def resume(partition: bytes, interval: SortInterval, start: ItemKey, *, forward: bool) -> SortInterval:
    """What is left of the interval past `start`, which must lie inside it."""
    if start.partition != partition:
        raise ValidationError(
            "The provided starting key is outside query boundaries based on provided conditions"
        )
    if start.sort not in interval:
        raise ValidationError("The provided starting key does not match the range key predicate")
    if forward:
        return SortInterval(start.sort + b"\0", interval.high)
    return SortInterval(interval.low, start.sort)


def _check_no_gap(sort: Sequence[KeyAttribute], by_attribute: dict[str, KeyTerm]) -> None:
    loose: list[str] = []
    for attribute in sort:
        term = by_attribute.get(attribute.name)
        if term is not None and loose:
            raise ValidationError(
                f"RANGE key attributes {', '.join(loose)} must have equality conditions specified in the "
                f"query because a condition is present on key attribute {attribute.name}"
            )
        if term is None or term.operator != "=":
            loose.append(attribute.name)


def _term_for(attribute: KeyAttribute, by_attribute: dict[str, KeyTerm]) -> KeyTerm:
    term = by_attribute.get(attribute.name)
    if term is None:
        raise ValidationError(f"Query condition missed key schema element: {attribute.name}")
    if any(attribute.type not in value for value in term.values):
        raise invalid("Condition parameter type does not match schema type")
    return term


def _equality(attribute: KeyAttribute, by_attribute: dict[str, KeyTerm]) -> KeyTerm:
    term = _term_for(attribute, by_attribute)
    if term.operator != "=":
        raise ValidationError(_NOT_SUPPORTED)
    return term


def _interval(attribute: KeyAttribute, term: KeyTerm, prefix: bytes | None) -> SortInterval:
    """In an index, a value is packed and stands between a `prefix` and more bytes. A table has no prefix."""

    def before(value: bytes) -> bytes:
        return value if prefix is None else prefix + pack(value)

    def after(value: bytes) -> bytes:
        # A packed value ends in a small count, so adding one to it never carries.
        key = before(value)
        return key + b"\0" if prefix is None else key[:-1] + bytes([key[-1] + 1])

    bounds = [sort_bytes(attribute, value) for value in term.values]
    first, last = bounds[0], bounds[-1]
    lowest, highest = prefix or b"", prefix_end(prefix or b"")
    match term.operator:
        case "=" | "BETWEEN":
            return SortInterval(before(first), after(last))
        case "<":
            return SortInterval(lowest, before(first))
        case "<=":
            return SortInterval(lowest, after(first))
        case ">":
            return SortInterval(after(first), highest)
        case ">=":
            return SortInterval(before(first), highest)
        case "begins_with":
            end = prefix_end(first)
            return SortInterval(before(first), highest if end is None else before(end))
    raise ValidationError(_NOT_SUPPORTED)
