from urllib.parse import parse_qsl, urlencode

from django.urls import reverse
from rest_framework import serializers

from console.common.rest.serializers import Shape, StrictShape
from console.data.searches.models import MAX_NAME, SavedSearch
from console.data.searches.search import MEMBERS, Search
from storeengine.errors import ValidationError
from storeengine.items.types import Document

_MAX_PARAMETERS = 8000


class SearchSerializer(StrictShape):
    """One of `Query` and `Scan`."""

    Query = serializers.DictField(required=False, help_text="A Query request, without `Limit` or a cursor.")
    Scan = serializers.DictField(required=False, help_text="A Scan request, likewise.")


def search_in(table_name: str, body: Document) -> Search | None:
    """`body` is what a `SearchSerializer` has validated."""
    operations = body.keys() & MEMBERS.keys()
    if len(operations) > 1:
        raise ValidationError("Give either Query or Scan, not both.")
    return next((Search.checked(table_name, operation, body[operation]) for operation in operations), None)


class CodeSerializer(Shape):
    python = serializers.CharField(help_text="For boto3.")
    javascript = serializers.CharField(help_text="An ES module, for version 3 of the SDK.")
    cli = serializers.CharField(help_text="For the AWS CLI, in a POSIX shell.")


class SaveSearchSerializer(StrictShape):
    name = serializers.CharField(max_length=MAX_NAME)
    parameters = serializers.CharField(
        allow_blank=True,
        max_length=_MAX_PARAMETERS,
        help_text="What follows the `?` in the address of the table's Items tab.",
    )

    def validate_parameters(self, given: str) -> str:
        """A saved search starts at its first page."""
        try:
            pairs = parse_qsl(
                given.removeprefix("?"), keep_blank_values=True, strict_parsing=True, errors="strict"
            )
        except ValueError:
            raise serializers.ValidationError("Must be a query string, such as partition=ada.") from None
        return urlencode([(name, text) for name, text in pairs if not name.startswith("after_")])


class SavedSearchSerializer(SaveSearchSerializer):
    id = serializers.UUIDField()
    page = serializers.SerializerMethodField(help_text="The path of the console's page that runs it.")

    def get_page(self, search: SavedSearch) -> str:
        return f"{reverse('tables:items', args=[search.table])}?{search.parameters}"


class ChangeSearchSerializer(SaveSearchSerializer):
    def get_fields(self) -> dict[str, serializers.Field]:  # type: ignore[type-arg]
        fields = super().get_fields()
        for field in fields.values():
            field.required = False
        return fields
