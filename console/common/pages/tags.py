"""Template tags that every template has without loading them."""

from typing import Any

from django import template
from django.templatetags.static import static
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html

from console.common.pages.abilities import may_open

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    """A symbol from images/icons.svg. It is decoration: put words beside it."""
    sprite = static("images/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"></use></svg>', sprite, name)


@register.simple_tag(takes_context=True)
def nav_link(context: Any, view_name: str, label: str, icon_name: str) -> str:
    """A link in the side bar, marked as current on its own page and on the pages below it."""
    try:
        url = reverse(view_name)
    except NoReverseMatch:
        return ""
    if not may_open(context["request"], url):
        return ""
    path = context["request"].path
    current = path == url or (url != "/" and path.startswith(url))
    return format_html(
        '<a href="{}" aria-current="{}">{}<span>{}</span></a>',
        url,
        "page" if current else "false",
        icon(icon_name),
        label,
    )
