"""A page as one HTML file with no script, which fetches nothing."""

from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.templatetags.static import static

_STYLE_SHEETS = ("tokens", "layout", "components", "reports")
_ICONS = "images/icons.svg"


def as_one_file(template: str, style_sheet: str, context: dict[str, Any]) -> str:
    """The template extends report_file.html. What it includes can ask for `is_file`."""
    embedded = {
        "styles": "\n".join(_asset(f"css/{name}.css") for name in (*_STYLE_SHEETS, style_sheet)),
        "icons": _asset(_ICONS),
        "logo": _asset("images/logo.svg"),
        "is_file": True,
    }
    html = render_to_string(template, context | embedded)
    return html.replace(f'<use href="{static(_ICONS)}#', '<use href="#')


def _asset(name: str) -> str:
    return (settings.FRONTEND_DIR / "static" / name).read_text(encoding="utf-8")
