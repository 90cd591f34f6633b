import json
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from console.common.rest.serializers import Encoding, Moment, Shape, StrictShape, Word, rows, texts
from console.data.searches.serializers import SearchSerializer
from console.data.transfers.formats.csv_cells import NUMBERS
from console.data.transfers.formats.csv_documents import DYNAMODB, JSON
from console.data.transfers.formats.csv_header import DELIMITERS
from console.data.transfers.formats.writing import FORMATS
from console.data.transfers.models import State, Transfer
from console.data.transfers.watch import printable
from storeengine.items.values import TYPES

COLUMN_TYPES = (*sorted(TYPES), JSON, DYNAMODB)
_MAX_HEADER_LINE = 10_000


class _Flag(serializers.BooleanField):
    # A form's unticked box is absent, but here absence means "as it was".
    default_empty_html = serializers.empty


class StartImportSerializer(StrictShape):
    overwrite = _Flag(required=False, help_text="Replace items that exist. Otherwise their rows are refused.")


class ImportOptionsSerializer(StartImportSerializer):
    start = _Flag(required=False, help_text="Start once the file is checked, without waiting at `ready`.")
    encoding = Encoding()
    header_line = serializers.IntegerField(
        required=False, min_value=1, max_value=_MAX_HEADER_LINE, help_text="The line of a CSV file's header."
    )
    delimiter = serializers.CharField(
        required=False,
        trim_whitespace=False,
        help_text=f"What parts a CSV file's columns: one character, or {', '.join(DELIMITERS.values())}.",
    )
    decimal = Word(*NUMBERS, help_text="The decimal mark of a CSV file.")
    types = serializers.JSONField(required=False, help_text='Types for CSV columns, such as `{"zip": "S"}`.')
    extra_rows = Word("keep", "skip", help_text="For CSV rows that look like totals or like a header.")
    apostrophes = Word("keep", "remove", help_text="For CSV cells such as `'=1` and `'+49`.")
    skip_unnamed = _Flag(required=False, help_text="Leave out CSV columns that have no name.")

    def get_fields(self) -> dict[str, Any]:
        # A field that is declared as `source` would hide the attribute that every field has.
        help_text = "Which of a JSON file's lists or a workbook's sheets to take, by its name."
        source = serializers.CharField(required=False, max_length=255, help_text=help_text)
        return {**super().get_fields(), "source": source}

    def validate_delimiter(self, given: str) -> str:
        by_name = {name: delimiter for delimiter, name in DELIMITERS.items()} | {"\\t": "\t"}
        delimiter = by_name.get(given.lower(), given)
        if len(delimiter) != 1 or delimiter.isalnum() or delimiter in '" \r\n':
            raise serializers.ValidationError(
                f"Must be {', '.join(DELIMITERS.values())}, or one sign other than a quote or a space."
            )
        return delimiter

    def validate_types(self, types: Any) -> Any:
        if not isinstance(types, dict) or any(kind not in COLUMN_TYPES for kind in types.values()):
            raise serializers.ValidationError(f"Must give each column one of {', '.join(COLUMN_TYPES)}.")
        if any(printable(name) != name for name in types):
            raise serializers.ValidationError("A column's name here must be short and printable.")
        return types


class ImportUploadSerializer(ImportOptionsSerializer):
    file = serializers.FileField(allow_empty_file=True)
    size = serializers.IntegerField(
        required=False,
        min_value=0,
        help_text="The bytes of the whole file, if `file` is only its first part.",
    )


class UploadPartSerializer(StrictShape):
    file = serializers.FileField()
    offset = serializers.IntegerField(min_value=0, help_text="The bytes sent before this part.")


class ExportItemsSerializer(SearchSerializer):
    """With a `Query` or a `Scan`, only its results are exported."""

    format = serializers.CharField(default="dynamodb-json", help_text=f"One of {', '.join(FORMATS)}.")
    gzip = serializers.BooleanField(default=False)
    as_of = Moment(required=False, allow_null=True, help_text="Export the table as it was then.")

    def validate_format(self, name: str) -> str:
        if name not in FORMATS:
            raise serializers.ValidationError(f"Must be one of {', '.join(FORMATS)}.")
        return name


class TransferFilterSerializer(Shape):
    table = serializers.CharField(required=False)
    kind = serializers.CharField(required=False, help_text="`import` or `export`.")


class RefusedRowSerializer(Shape):
    line = serializers.IntegerField(help_text="Where the row starts in the file.")
    cause = serializers.CharField()


class ImportPreviewSerializer(Shape):
    items = rows("The first valid items.")
    columns = rows("For CSV and workbooks: `name` and `type`.")
    invalid = serializers.IntegerField(help_text="How many rows of the whole file are not valid items.")
    refusals = RefusedRowSerializer(many=True, help_text="The first of those.")


class QuestionSerializer(Shape):
    option = serializers.CharField(help_text="The option that settles it, such as `header_line`.")
    column = serializers.CharField(allow_null=True, help_text="A column whose type would settle it too.")


class TransferSerializer(Shape):
    id = serializers.IntegerField()
    kind = serializers.CharField(help_text="`import` or `export`.")
    table = serializers.CharField()
    state = serializers.CharField(help_text=f"One of {', '.join(State.values)}.")
    filename = serializers.CharField()
    format = serializers.CharField(help_text="For an import, as detected.")
    as_of = serializers.DateTimeField(allow_null=True, help_text="The moment, if it exports the past.")
    size_bytes = serializers.IntegerField()
    options = serializers.DictField()
    overwrite = serializers.BooleanField()
    rows_total = serializers.IntegerField(allow_null=True, help_text="An estimate while an export runs.")
    rows_done = serializers.IntegerField()
    written = serializers.IntegerField()
    refused = serializers.IntegerField()
    existing = serializers.IntegerField(help_text="How many of the refused rows have a key that exists.")
    notes = texts("What was assumed or left out.")
    waiting = serializers.CharField(help_text="Why it is slow just now, if it is.")
    error = serializers.CharField(help_text="Why it is `unreadable` or `failed`.")
    question = QuestionSerializer(allow_null=True, help_text="If `unreadable` because it has two readings.")
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()


class TransferDetailSerializer(TransferSerializer):
    preview = serializers.SerializerMethodField()

    @extend_schema_field(ImportPreviewSerializer(allow_null=True))
    def get_preview(self, transfer: Transfer) -> Any:
        return json.loads(transfer.preview or "null")
