"""Figures and verdicts in words. Templates have these as filters."""

from typing import NamedTuple

from django import template

from console.lab.drills import versions

register = template.Library()


class Look(NamedTuple):
    label: str
    tone: str
    icon: str


_LOOKS = {
    "passed": Look("Passed", "ok", "ok"),
    "failed": Look("Failed", "error", "error"),
    "unknown": Look("Unknown", "warning", "warning"),
    "queued": Look("Queued", "neutral", "stale"),
}


@register.filter
def look(state: str) -> Look:
    """Of a verdict, or of a phase before it."""
    return _LOOKS.get(state) or Look(state.capitalize(), "info", "play")


@register.filter
def figure(value: float | None, unit: str = "") -> str:
    """A dash stands for a figure that is not known, which is not the same as zero."""
    if value is None:
        return "\N{EN DASH}"
    if unit == "share":
        return f"{figure(value * 100)}%"
    digits = f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"
    return f"{digits}\N{NO-BREAK SPACE}{unit}" if unit in ("s", "ms") else digits


@register.filter
def moment(at: float, decimals: int = 1) -> str:
    """A time since the traffic began."""
    return f"{at:.{decimals}f}\N{NO-BREAK SPACE}s"


@register.filter
def is_saved_as(source: str, drill: str) -> bool:
    return versions.is_as_saved(drill, source)
