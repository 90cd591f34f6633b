"""A run as files that need no Ringside to be read."""

import gzip
import json
from base64 import b64encode

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.template.loader import render_to_string
from django.templatetags.static import static

from console.lab.drills import runs
from console.lab.drills.models import Run
from console.lab.drills.reports import page

_STYLE_SHEETS = ("tokens", "layout", "components", "drills")
_ICONS = "images/icons.svg"


def as_json(run: Run) -> str:
    whole = {**runs.summary(run), "source": run.source, "report": run.report, "history": run.histories()}
    return json.dumps(whole, cls=DjangoJSONEncoder) + "\n"


def history(run: Run) -> str:
    """JSON Lines, an operation to a line."""
    return "".join(
        json.dumps({"workload": workload, **operation}) + "\n"
        for workload, operations in run.histories().items()
        for operation in operations
    )


def as_html(run: Run) -> str:
    """One file with no script, which fetches nothing."""
    lines = history(run)
    embedded = {
        "styles": "\n".join(_asset(f"css/{name}.css") for name in _STYLE_SHEETS),
        "icons": _asset(_ICONS),
        "logo": _asset("images/logo.svg"),
        "history": b64encode(gzip.compress(lines.encode())).decode(),
        "operations": lines.count("\n"),
    }
    html = render_to_string("drills/file.html", page.context(run) | embedded)
    return html.replace(f'<use href="{static(_ICONS)}#', '<use href="#')


def _asset(name: str) -> str:
    return (settings.FRONTEND_DIR / "static" / name).read_text(encoding="utf-8")
