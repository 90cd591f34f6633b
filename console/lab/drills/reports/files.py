"""A run as files that need no Ringside to be read."""

import gzip
import json
from base64 import b64encode

from django.core.serializers.json import DjangoJSONEncoder

from console.common.pages.report_files import as_one_file
from console.lab.drills import runs
from console.lab.drills.models import Run
from console.lab.drills.reports import page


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
    lines = history(run)
    embedded = {"history": b64encode(gzip.compress(lines.encode())).decode(), "operations": lines.count("\n")}
    return as_one_file("drills/file.html", "drills", page.context(run) | embedded)
