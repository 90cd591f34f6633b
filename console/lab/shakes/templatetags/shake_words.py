"""Filters for the templates of shakes."""

import json
import re

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString

from console.lab.shakes.reports.legend import STATES, Look

register = template.Library()


@register.filter
def look(state: str, verdict: str) -> Look:
    return STATES[verdict if state == "ended" else state]


@register.filter
def with_code(sentence: str) -> SafeString:
    """Shows what is between backticks as code."""
    return SafeString(re.sub("`([^`]+)`", r"<code>\1</code>", escape(sentence)))


@register.filter
def without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", output)


@register.filter
def member_to_a_line(request: str) -> str:
    """A request that was cut short is no JSON, and stays as it is."""
    try:
        members = json.loads(request).items()
    except ValueError:
        return request
    lines = (json.dumps({name: value}, ensure_ascii=False)[1:-1] for name, value in members)
    return "{\n  " + ",\n  ".join(lines) + "\n}"
