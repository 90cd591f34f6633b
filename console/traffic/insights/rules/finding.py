from console.traffic.insights.rules import batches, lanes, loops, overwrites, pages
from console.traffic.insights.rules.insight import RISKS, Insight
from console.traffic.insights.rules.observed import Observed

_RULES = (
    batches.unprocessed_entries,
    overwrites.reads_then_puts,
    pages.unread_pages,
    lanes.hot_keys,
    pages.scans,
    pages.filters,
    loops.get_loops,
    lanes.unread_indexes,
)


def insights_in(observed: Observed) -> list[Insight]:
    """Risks come first, the gravest first. Waste follows, the costliest first."""
    return sorted((insight for rule in _RULES for insight in rule(observed)), key=_rank)


def _rank(insight: Insight) -> tuple[int, float, float, str]:
    gravity = RISKS.index(insight.kind) if insight.kind in RISKS else len(RISKS)
    usd = insight.usd or 0
    return gravity, -(usd if insight.saving_usd is None else insight.saving_usd), -usd, insight.id
