"""What an application met, as lines for a terminal or a JUnit file. Nothing here needs Django."""

from collections.abc import Iterator, Mapping
from typing import Any

_COUNTS = {
    "failed": "failed after all retries",
    "landed_twice": "landed twice",
    "changed_twice": "changed an item twice",
    "maybe_changed_twice": "may have changed an item twice",
    "never_resent": "entries never sent again",
    "stale_reads": "stale reads",
}


def regions_in_words(report: Mapping[str, Any]) -> Iterator[str]:
    crossings = report.get("regions", {}).get("crossings", ())
    if crossings:
        yield "Writes that another Region could not see:"
    for one in crossings:
        yield (
            f"  {one['table']}, from {one['source']} to {one['target']}: {one['unseen']:,}, for up to "
            f"{one['longest_s']:.1f} s. Arrived: {one['arrived']:,}. Thrown away: {one['discarded']:,}."
        )


def application_in_words(report: Mapping[str, Any]) -> Iterator[str]:
    application = report.get("application")
    if not application:
        return
    if application["patterns"]:
        yield "What the application saw:"
    for one in application["patterns"]:
        figures = [f"calls: {one['calls']:,}", f"longest gap: {one['longest_gap_s']:.2f} s"]
        figures += [f"{words}: {one[name]:,}" for name, words in _COUNTS.items() if one[name]]
        yield f"  {one['pattern']}"
        yield f"    {', '.join(figures)}"
    if not application["is_complete"]:
        yield "The record of requests is incomplete, so the counts may be too low."
