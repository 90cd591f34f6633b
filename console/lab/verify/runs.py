"""Starting and describing a design's verifications."""

import json

from django.db.models import QuerySet

from console.designer.designs.storage import Saved
from console.designer.model.documents import to_document
from console.lab.runs import life
from console.lab.runs.models import State
from console.lab.verify.models import Verification
from console.lab.verify.tasks import run_verifications
from storeengine.errors import ValidationError
from storeengine.items.types import Document

KEPT_PER_DESIGN = 10


def start(saved: Saved) -> Verification:
    """Asking again for a run that has not begun gives that same run."""
    if not saved.design.patterns:
        raise ValidationError("The design has no access pattern to verify.")
    own, design = of_design(saved.id), json.dumps(to_document(saved.design))
    if not (run := own.filter(state=State.QUEUED, design=design).first()):
        life.ask(run := Verification(design_id=saved.id, design=design), among=own, kept=KEPT_PER_DESIGN)
    run_verifications.send()
    return run


def of_design(design_id: int) -> QuerySet[Verification]:
    return Verification.objects.filter(design_id=design_id)


def describe(run: Verification) -> Document:
    state = "done" if run.state == State.FINISHED else run.state
    facts = {"id": run.id, "state": state, "progress": run.progress, "created_at": run.created_at}
    blank: Document = {"agrees": None, "error": run.error or None, "patterns": [], "storage": []}
    return {**facts, **blank, **json.loads(run.outcome)}
