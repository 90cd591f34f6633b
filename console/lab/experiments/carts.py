"""Two shoppers change one cart from two zones: one takes the eggs out, and the other puts bread in."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from console.common import waiting
from console.data.tables.leaderless_items import LeaderlessItems
from console.lab.experiments.versioned import definition, holdings, key_of
from storeengine.errors import UnavailableError
from storeengine.items.types import Document

RULES = ("siblings", "last-write-wins", "union", "observed-remove")
REMOVED, ADDED = "eggs", "bread"
AT_FIRST = frozenset({"milk", REMOVED})
INTENDED = AT_FIRST - {REMOVED} | {ADDED}

_AGREEMENT_S = 15


def table_for(rule: str) -> Document:
    """One home in each zone, and any of them will do, so that both sides of a split stay open."""
    return definition(n=3, r=1, w=1, sloppy=False, merge=rule)


@dataclass(frozen=True, slots=True)
class Change:
    zone: str
    article: str
    adds: bool

    def __str__(self) -> str:
        return f"Zone {self.zone} {'adds' if self.adds else 'removes'} {self.article}"


@dataclass(frozen=True, slots=True)
class Step:
    change: Change
    saw: frozenset[str]
    wrote: frozenset[str]


@dataclass(frozen=True, slots=True)
class Checkout:
    """`versions` are what the merge rule gives, and `siblings` how many the nodes hold."""

    versions: Sequence[frozenset[str]]
    siblings: int

    def __str__(self) -> str:
        if len(self.versions) != 1:
            return f"{len(self.versions)} carts, left to the application to merge"
        if self.is_as_intended:
            return "Both changes kept"
        flaws = {
            f"the {REMOVED} came back": REMOVED in self.versions[0],
            f"the {ADDED} was lost": ADDED not in self.versions[0],
        }
        return (
            " and ".join(flaw for flaw in flaws if flaws[flaw]) or "another cart than intended"
        ).capitalize()

    @property
    def is_as_intended(self) -> bool:
        return list(self.versions) == [INTENDED]


@dataclass(slots=True)
class Cart:
    table: str
    name: str
    steps: list[Step] = field(default_factory=list)

    def fill(self) -> None:
        self._put(None, AT_FIRST, None)

    def apply(self, change: Change) -> None:
        versions, reply = self._get(change.zone)
        saw = frozenset[str]().union(*versions)
        wrote = saw | {change.article} if change.adds else saw - {change.article}
        self._put(change.zone, wrote, reply["context"])
        self.steps.append(Step(change, saw, wrote))

    def wait_for_agreement(self) -> None:
        """With R=1 a read could otherwise miss a write, and that is another experiment's subject."""
        for _ in waiting.tries(_AGREEMENT_S):
            homes = holdings(self.table, key_of(self.name)).values()
            held = {frozenset(version["dot"] for version in home["versions"]) for home in homes}
            if len(held) == 1 and all(home["answered"] for home in homes):
                return
            # For its read repair, which is quicker than anti-entropy.
            self._get(None)
        raise UnavailableError(f"The cart's homes still differed after {_AGREEMENT_S} s.")

    def check_out(self) -> Checkout:
        self.wait_for_agreement()
        versions, reply = self._get(None)
        return Checkout(versions, len(reply["siblings"]))

    def _get(self, zone: str | None) -> tuple[list[frozenset[str]], Document]:
        reply = LeaderlessItems(self.table, zone).get({"Key": key_of(self.name)})
        return [frozenset(one["Item"]["articles"]["SS"]) for one in reply["versions"]], reply

    def _put(self, zone: str | None, articles: frozenset[str], context: str | None) -> None:
        item = key_of(self.name) | {"articles": {"SS": sorted(articles)}}
        LeaderlessItems(self.table, zone).put({"Item": item}, context)
