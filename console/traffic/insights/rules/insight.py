"""What the rules find. Recordings store it, so it may only gain fields."""

from typing import Literal, TypeAlias

from msgspec import Struct

from storeengine.items.types import Item

Kind: TypeAlias = Literal[
    "unprocessed", "read_then_put", "unread_page", "hot_key", "scan", "filter", "get_loop", "unread_index"
]
"""The first four can lose data, give wrong answers or throttle. The others waste money or time."""

RISKS: tuple[Kind, ...] = ("unprocessed", "read_then_put", "unread_page", "hot_key")
MAX_EXAMPLES = 4


class Insight(Struct, kw_only=True, omit_defaults=True):
    kind: Kind
    title: str
    table: str
    index: str = ""
    patterns: list[str]
    """Their ids. The first is the one to change."""
    evidence: str
    price: str
    """What it costs besides dollars, and what the dollars leave out."""
    fix: str
    usd: float | None = None
    """What the requests concerned cost, in the traffic that was examined. None if money is not the point."""
    saving_usd: float | None = None
    """The most of that which the fix can save."""
    requests: list[str] = []
    """The ids of requests that show it, in the order in which they were sent."""
    key: Item | None = None
    """The partition key that is hot."""

    @property
    def id(self) -> str:
        return "/".join([self.kind, self.table, self.index, *self.patterns[:1]])


def counted(amount: float, noun: str, plural: str = "") -> str:
    number = f"{amount:,.1f}".removesuffix(".0") if amount < 100 else f"{amount:,.0f}"
    return f"{number} {noun if number == '1' else plural or noun + 's'}"


def percent(part: float, whole: float) -> str:
    """Never 100% of what is not all."""
    return f"{int(100 * part / whole)}%"
