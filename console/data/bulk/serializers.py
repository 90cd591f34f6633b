import json
from datetime import UTC, datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework.exceptions import ValidationError
from rest_framework.fields import (
    BooleanField,
    CharField,
    DateTimeField,
    DictField,
    FloatField,
    IntegerField,
    ListField,
    SerializerMethodField,
)

from console.common.rest.serializers import Shape, StrictShape, WholeNumber, Word, rows
from console.data.bulk import lifecycle
from console.data.bulk.models import BulkEdit, Omission, State
from console.data.history.selections import SelectionSerializer
from storeengine.items.types import Document

MAX_KEYS = 10_000


def _keys(help_text: str) -> ListField:
    return rows(help_text, required=False, min_length=1, max_length=MAX_KEYS)


class BulkEditRequestSerializer(StrictShape):
    """One of `Query`, `Scan` and `Keys`, and one of `Update` and `Delete`."""

    Query = DictField(required=False, help_text="A Query request, without `Limit` or a cursor.")
    Scan = DictField(required=False, help_text="A Scan request, likewise. `{}` matches every item.")
    Keys = _keys("The keys of the items.")
    Update = DictField(required=False, help_text="An `UpdateExpression`, with its own names and values.")
    Delete = BooleanField(required=False, help_text="True.")

    def validate(self, asked: Document) -> Document:
        if len(asked.keys() & {"Query", "Scan", "Keys"}) != 1:
            raise ValidationError("Give exactly one of Query, Scan and Keys.")
        if ("Update" in asked) == asked.get("Delete", False):
            raise ValidationError('Give either Update or "Delete": true.')
        return asked


class UndoRequestSerializer(SelectionSerializer):
    Keys = _keys("Only the changes of these items.")


class StartBulkEditSerializer(StrictShape):
    items_per_second = WholeNumber(
        required=False,
        allow_null=True,
        min_value=1,
        max_value=1_000_000,
        help_text="A limit, which leaves capacity to others. By default it takes what there is.",
    )


class BulkEditFilterSerializer(Shape):
    table = CharField(required=False)


class OmissionFilterSerializer(Shape):
    outcome = Word("skipped", "failed", help_text="Only these.")


class OmissionSerializer(Shape):
    Key = SerializerMethodField(method_name="get_key")
    outcome = CharField(help_text="`skipped` if its condition did not hold, and otherwise `failed`.")
    reason = CharField()

    def get_key(self, omission: Omission) -> dict[str, Any]:
        return dict(json.loads(omission.key_json))


class BulkEditSerializer(Shape):
    id = IntegerField()
    kind = CharField(help_text="`update`, `delete` or `undo`.")
    table = CharField()
    state = CharField(help_text=f"One of {', '.join(State.values)}.")
    user = CharField(help_text="Who started it, or until then who asked for the preview.")
    matched = IntegerField(help_text="How many items the preview has found.")
    total = IntegerField(allow_null=True, help_text="How many of those it is to write, once that is known.")
    done = IntegerField(help_text="How many of the total it has dealt with.")
    written = IntegerField()
    skipped = IntegerField(help_text="With those that the preview left out.")
    failed = IntegerField(help_text="With those that the preview left out.")
    write_units = FloatField(help_text="What its writes have cost so far.")
    items_per_second = IntegerField(allow_null=True)
    waiting = CharField(help_text="Why it is slow just now, if it is.")
    error = CharField(help_text="Why it failed.")
    created_at = DateTimeField()
    started_at = DateTimeField(allow_null=True)
    ended_at = DateTimeField(allow_null=True)


class BulkPreviewSerializer(Shape):
    examples = rows("The first items to be written: `Key`, `before` and `after`.")
    unchanged = IntegerField(help_text="How many items match, but are as wanted already.")
    write_units = FloatField(help_text="What the writes will cost in this Region, indexes included.")
    index_write_units = DictField(child=FloatField(), help_text="The indexes' part of that, by name.")
    is_replicated = BooleanField(help_text="Whether other Regions pay for their copies besides.")
    read_units = FloatField(help_text="What the preview has cost.")


class BulkEditDetailSerializer(BulkEditSerializer):
    request = SerializerMethodField(help_text="As it was given, without `Keys`.")
    key_count = IntegerField(allow_null=True, help_text="How many `Keys` it was given.")
    preview = SerializerMethodField()
    has_history = SerializerMethodField(help_text="Whether it can be undone, or could be once it has run.")

    def get_request(self, edit: BulkEdit) -> dict[str, Any]:
        request = edit.request
        if edit.kind != BulkEdit.Kind.UNDO:
            return request
        since, until = (datetime.fromtimestamp(request[end] / 1e6, UTC) for end in ("after_us", "through_us"))
        filters = {"from_region" if name == "region" else name: one for name, one in request["by"].items()}
        return {"since": since, "until": until, **filters}

    @extend_schema_field(BulkPreviewSerializer(allow_null=True))
    def get_preview(self, edit: BulkEdit) -> Any:
        return json.loads(edit.preview_json)

    def get_has_history(self, edit: BulkEdit) -> bool:
        return lifecycle.has_history(edit)
