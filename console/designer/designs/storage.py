"""Saved designs. A change names the revision that it was made from, so none overwrites another unseen."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from console.designer.designs.models import SavedDesign
from console.designer.model.design import Design
from console.designer.model.documents import from_document, from_json, to_document, to_json
from storeengine.errors import ResourceNotFoundError
from storeengine.items.types import Document

ID_PATTERN = r"[0-9]{1,18}"
UNTITLED = "Untitled design"


@dataclass(frozen=True, slots=True)
class Saved:
    id: int
    name: str
    revision: int
    updated_at: datetime
    design: Design


class StaleRevisionError(Exception):
    def __init__(self, current: Saved) -> None:
        super().__init__(f"Somebody else has changed this design: it is now at revision {current.revision}.")
        self.current = current


def save(design: Design, triggers: Sequence[Document] = ()) -> Saved:
    """As a new design. Raises ValidationError if it is past a limit."""
    return _write(SavedDesign(triggers=json.dumps(triggers) if triggers else ""), design)


def load(design_id: int | str) -> Saved:
    return read(_find(SavedDesign.objects.all(), design_id))


def update(design_id: int | str, design: Design, revision: int) -> Saved:
    with transaction.atomic():
        row = _find(SavedDesign.objects.select_for_update(), design_id)
        current = read(row)
        # This also lets a client repeat a save whose reply was lost.
        if to_json(current.design) == to_json(design):
            return current
        if row.revision != revision:
            raise StaleRevisionError(current)
        row.revision += 1
        return _write(row, design)


def delete(design_id: int | str) -> None:
    _find(SavedDesign.objects.defer("document"), design_id).delete()


def read(row: SavedDesign) -> Saved:
    return Saved(row.pk, row.name, row.revision, row.updated_at, from_json(row.document))


def _find(rows: QuerySet[SavedDesign], design_id: int | str) -> SavedDesign:
    row = rows.filter(pk=int(design_id)).first()
    if row is None:
        raise ResourceNotFoundError(f"There is no design {design_id}.")
    return row


def _write(row: SavedDesign, design: Design) -> Saved:
    # A design that was built in Python has not been held to the limits yet.
    checked = from_document(to_document(design))
    row.name = checked.name.replace("\0", "").strip() or UNTITLED
    row.document = to_json(checked).decode()
    row.save()
    return Saved(row.pk, row.name, row.revision, row.updated_at, checked)
