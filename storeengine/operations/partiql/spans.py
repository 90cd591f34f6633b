"""The stretches of a table or index that a SELECT reads, and their order.

Nothing is ever sorted. ORDER BY only arranges the stretches and picks the direction to read them in.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from storeengine.errors import ValidationError
from storeengine.expressions import KeyTerm
from storeengine.expressions.partiql import Ordering
from storeengine.expressions.partiql.key_choices import TOO_MANY_READS, Choice
from storeengine.items.keys import key_bytes
from storeengine.items.schema import IndexKeys
from storeengine.items.types import Item
from storeengine.operations.partiql.items import check_key_type
from storeengine.operations.queries.key_conditions import select_keys
from storeengine.operations.queries.sources import Source
from storeengine.operations.storage.store import SortInterval

MAX_PARTITIONS = 50


@dataclass(frozen=True, slots=True)
class Span:
    """Part of one partition. `fixed` has the key attributes that are the same all through it."""

    partition: bytes
    interval: SortInterval
    fixed: Item

    @property
    def is_empty(self) -> bool:
        return self.interval.high is not None and self.interval.high <= self.interval.low


def spans_of(source: Source, choices: Sequence[Choice], *, may_overlap: bool = False) -> list[Span]:
    """Distinct spans, by partition as first written and then in sort order. There is at least one."""
    spans = [_span(source, choice) for choice in choices]
    partitions: dict[bytes, dict[SortInterval, Span]] = {}
    for span in [span for span in spans if not span.is_empty] or spans[:1]:
        partitions.setdefault(span.partition, {})[span.interval] = span
    if len(partitions) > MAX_PARTITIONS:
        raise ValidationError(TOO_MANY_READS)
    ordered: list[Span] = []
    for by_interval in partitions.values():
        first, *others = sorted(by_interval.values(), key=lambda span: span.interval.low)
        ordered.append(first)
        for span in others:
            high = ordered[-1].interval.high
            if high is not None and high <= span.interval.low:
                ordered.append(span)
            elif may_overlap:
                ordered[-1] = _joined(ordered[-1], span)
            else:
                raise ValidationError(
                    "Overlapping conditions with range keys are not supported in where clause"
                )
    return ordered


def arrange(keys: IndexKeys, spans: list[Span], order: Sequence[Ordering]) -> tuple[list[Span], bool]:
    """The spans in the order to read them, and whether to read each forward."""
    names = [attribute.name for attribute in keys.attributes]
    for ordering in order:
        if ordering.attribute not in names:
            raise ValidationError(
                f"Variable reference {ordering.attribute} in ORDER BY clause must be part of the primary key"
            )
    partition = [attribute.name for attribute in keys.partition if _varies(attribute.name, spans)]
    sort = [attribute.name for attribute in keys.sort if _varies(attribute.name, spans)]
    order = [ordering for ordering in order if ordering.attribute in partition + sort]
    across, within = order[: len(partition)], order[len(partition) :]
    if any(ordering.attribute not in partition for ordering in across):
        raise ValidationError(
            "Must have hash key in ORDER BY clause when more than one hash key condition specified in "
            "WHERE clause."
        )
    forward = not within or within[0].ascending
    if within != [Ordering(name, forward) for name in sort[: len(within)]]:
        raise ValidationError("ORDER BY must name sort key attributes in the key's order, in one direction")
    arranged = list(spans if forward else reversed(spans))
    for ordering in reversed(across):
        arranged = _sorted(arranged, ordering)
    return arranged, forward


def _joined(lower: Span, upper: Span) -> Span:
    one, two = lower.interval.high, upper.interval.high
    interval = SortInterval(lower.interval.low, None if one is None or two is None else max(one, two))
    fixed = {name: value for name, value in lower.fixed.items() if upper.fixed.get(name) == value}
    return Span(lower.partition, interval, fixed)


def _sorted(spans: list[Span], ordering: Ordering) -> list[Span]:
    name = ordering.attribute
    return sorted(spans, key=lambda span: key_bytes(span.fixed[name]), reverse=not ordering.ascending)


def _varies(name: str, spans: Sequence[Span]) -> bool:
    first = spans[0].fixed.get(name)
    return first is None or any(span.fixed.get(name) != first for span in spans)


def _span(source: Source, choice: Choice) -> Span:
    """Equalities count from the left of the key, then every range on the next attribute."""
    equalities: list[KeyTerm] = []
    ranges: list[KeyTerm] = []
    for attribute in source.keys.attributes:
        terms = [term for term in choice if term.attribute == attribute.name]
        for term in terms:
            check_key_type(attribute, term.values[0])
        equality = next((term for term in terms if term.operator == "="), None)
        if equality is None:
            ranges = terms
            break
        equalities.append(equality)
    partition, interval = select_keys(source, equalities)
    for term in ranges:
        interval = _intersection(interval, select_keys(source, [*equalities, term])[1])
    return Span(partition, interval, {term.attribute: term.values[0] for term in equalities})


def _intersection(one: SortInterval, two: SortInterval) -> SortInterval:
    highs = [interval.high for interval in (one, two) if interval.high is not None]
    return SortInterval(max(one.low, two.low), min(highs, default=None))
