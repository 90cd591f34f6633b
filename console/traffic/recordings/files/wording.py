"""Entries and comparisons as JSON, as text for a terminal, and as Markdown."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from console.traffic.model.patterns import Part, Pattern
from console.traffic.recordings.files.comparison import Change, Comparison, totals
from console.traffic.recordings.files.format import Entry
from storeengine.capacity.figures import figure

_SIGNS = {"came": "+", "went": "-", "changed": "~"}
_FIGURES = ("calls", "read_units", "write_units", "scanned", "returned", "errors", "whole_scans")


def printable(text: str) -> str:
    """Names come from users, and must not steer a terminal or start a line."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


def entry_in_words(entry: Entry | Pattern) -> str:
    is_carrier = entry.operation.startswith(("Batch", "Transact", "Execute"))
    parts = "; ".join(_part_in_words(part, with_action=is_carrier) for part in entry.parts)
    return printable(f"{entry.operation} {parts}".strip())


def describe_entry(entry: Entry) -> dict[str, Any]:
    return _identity(entry) | _figures(entry)


def describe(comparison: Comparison) -> dict[str, Any]:
    old, new = (
        dict(zip(("read_units", "write_units"), totals(file), strict=True), incomplete=file.incomplete)
        for file in (comparison.old, comparison.new)
    )
    return {
        "is_worse": comparison.is_worse,
        "verdict": verdict(comparison),
        "tolerance_percent": comparison.tolerance_percent,
        "faults": comparison.faults,
        "old": old,
        "new": new,
        "changes": [
            {
                "change": change.kind,
                **_identity(change.entry),
                "summary": _summary(change),
                "faults": change.faults,
                "old": change.old and _figures(change.old),
                "new": change.new and _figures(change.new),
            }
            for change in comparison.changes
        ],
    }


def verdict(comparison: Comparison) -> str:
    if comparison.is_worse:
        return "The new recording is worse."
    if comparison.new.incomplete:
        return "The new recording is incomplete, so it cannot be judged."
    return "The new recording is no worse." if comparison.changes else "No pattern has changed."


def as_text(comparison: Comparison) -> str:
    lines = []
    for change in comparison.changes:
        lines += [f"{_SIGNS[change.kind]} {entry_in_words(change.entry)}", f"    {_summary(change)}"]
        lines += [f"    Worse: {fault}" for fault in change.faults]
    lines += [""] * bool(lines)
    faults = [f"Worse: {fault}" for fault in comparison.faults]
    return "\n".join([*lines, *_totals(comparison), *faults, verdict(comparison)])


def as_markdown(comparison: Comparison) -> str:
    lines = [f"### DynamoDB traffic: {verdict(comparison).lower().rstrip('.')}", ""]
    lines += [" ".join([*_totals(comparison), *(f"**{fault}**" for fault in comparison.faults)]), ""]
    for change in comparison.changes:
        lines += [f"- {change.kind.capitalize()}: {_code(entry_in_words(change.entry))}"]
        lines += [f"  - {_summary(change)}", *(f"  - **{fault}**" for fault in change.faults)]
    return "\n".join(lines).rstrip()


def _code(text: str) -> str:
    """Nothing in a code span is markup, and only a run of as many backticks ends it."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _totals(comparison: Comparison) -> Iterator[str]:
    (old_reads, old_writes), (reads, writes) = totals(comparison.old), totals(comparison.new)
    yield f"In all: read units {_step(old_reads, reads)}, write units {_step(old_writes, writes)}."
    if comparison.old.incomplete:
        yield "The old recording is incomplete."


def _summary(change: Change) -> str:
    now = _figures(change.entry)
    before = _figures(change.old) if change.old else now
    said = [
        f"{name.replace('_', ' ')} {_step(before[name] or 0, now[name] or 0)}"
        for name in _FIGURES
        if before[name] != now[name] or (now[name] and name in _FIGURES[:3])
    ]
    if change.kind == "changed" and before == now:
        said.append("other indexes or error codes")
    return ", ".join(said) or "polled, so not counted"


def _step(before: float, after: float) -> str:
    return figure(after) if before == after else f"{figure(before)} -> {figure(after)}"


def _identity(entry: Entry) -> dict[str, Any]:
    first = entry.parts[0]
    return {
        "id": entry.id,
        "operation": entry.operation,
        "table": first.table or None,
        "index": first.index or None,
        "pattern": entry_in_words(entry),
        "parts": [msgspec.structs.asdict(part) | {"key": part.key_in_words} for part in entry.parts],
    }


def _figures(entry: Entry) -> dict[str, Any]:
    errors = sum(entry.errors.values())
    values = entry.calls, entry.reads, entry.writes, entry.scanned, entry.returned, errors, entry.whole_scans
    return dict(zip(_FIGURES, values, strict=True))


def _part_in_words(part: Part, *, with_action: bool) -> str:
    flags = {
        "consistent": part.consistent,
        "descending": part.descending,
        "limit": part.has_limit,
        "count only": part.only_counts,
        "all further patterns": part.is_other,
    }
    clauses = {
        "index": part.index,
        "key": part.key_in_words,
        "filter": part.filter,
        "update": part.update,
        "condition": part.condition,
        "returns": ", ".join(part.projection),
    }
    action = part.action if with_action and part.action != "call" else ""
    words = [
        f"{action} {part.queue or part.table}".strip(),
        *(f"{label} {text}" for label, text in clauses.items() if text),
        *(flag for flag, is_set in flags.items() if is_set),
    ]
    return ", ".join(filter(None, words))
