"""Template tags that every template has without loading them."""

from typing import Any

from django import template
from django.templatetags.static import static
from django.utils.html import format_html

from console.common.roles import Role, has_role

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    """A symbol from images/icons.svg. It is decoration: put words beside it."""
    sprite = static("images/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"></use></svg>', sprite, name)


@register.simple_tag(takes_context=True)
def locked_below(context: Any, role: str) -> str:
    """Attributes for a <fieldset> whose values lesser roles may read, but not change."""
    return "" if has_role(context["request"].user, Role(role)) else "disabled data-locked"
