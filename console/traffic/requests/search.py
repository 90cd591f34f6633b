"""Finding the current sandbox's records."""

from collections.abc import Iterable, Mapping

import msgspec
from django.db.models import QuerySet

from console.traffic.log.models import RequestRecord
from console.traffic.model.records import Field, Record, term
from storeengine import sandboxes

decode_record = msgspec.json.Decoder(Record).decode


def matching(wanted: Mapping[Field, Iterable[str]]) -> QuerySet[RequestRecord]:
    """Newest first. A record matches if it has one of the texts of every field."""
    records = RequestRecord.objects.order_by("-at")
    for field, texts in wanted.items():
        records = records.filter(terms__overlap=[term(sandboxes.current(), field, text) for text in texts])
    return records


def find(request_id: str) -> Record | None:
    row = RequestRecord.objects.filter(request_id=request_id).values_list("record", flat=True).first()
    return None if row is None else decode_record(row)
