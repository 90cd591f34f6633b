from typing import Any

from rest_framework.fields import BooleanField, CharField, DateTimeField, IntegerField, URLField

from console.common.rest.serializers import Moment, Shape, StrictShape
from console.data.history.selections import SelectionSerializer
from console.data.tables.api.item_shapes import attributes


def _text(help_text: str) -> CharField:
    return CharField(allow_null=True, help_text=help_text)


class _InRegion(StrictShape):
    region = CharField(required=False, help_text="The table's Region.")


class _Paged(_InRegion):
    page_size = IntegerField(default=100, min_value=1, max_value=1000)


class TimelineKeySerializer(StrictShape):
    Key = attributes(required=True)


class TimelinePagingSerializer(_Paged):
    before = Moment(required=False, help_text="Only the values from before it.")


class SummaryQuerySerializer(SelectionSerializer, _InRegion):
    cursor = CharField(required=False, help_text="Opaque. It is in `next`.")


class ChangesQuerySerializer(SummaryQuerySerializer, _Paged):
    pass


class WriterSerializer(Shape):
    """Whatever does not apply is null."""

    kind = _text("`request`, `console`, `rest`, `import`, `deploy`, `expiry`, `bulk` or `undo`.")
    request = _text("Its x-amzn-RequestId.")
    is_logged = BooleanField(help_text="Whether `requests/ID/` has that request.")
    operation = _text("DynamoDB's operation, or the action as the audit names it.")
    application = _text("The SDK's app id.")
    access_key = _text("The key's id.")
    pattern = _text("The id of the request's pattern.")
    pattern_text = _text("That pattern's expressions, while they are kept.")
    user = _text("Who acted in the console or over REST, or started the job.")
    job = _text("The id of the import, bulk edit or undo.")
    from_region = _text("The Region that the write was replicated from.")


class _DifferenceSerializer(Shape):
    at = DateTimeField()
    Item = attributes(required=True, allow_null=True, help_text="Null after a delete.")
    OldItem = attributes(required=True, allow_null=True, help_text="What that replaced.")


class TimelineEntrySerializer(_DifferenceSerializer):
    change = CharField(help_text="`added`, `changed`, `removed`, or `held` when the history begins.")
    request = _text("The x-amzn-RequestId, if a request to the endpoint wrote it.")
    writer = WriterSerializer(allow_null=True)


class TimelineSerializer(Shape):
    next = URLField(allow_null=True, help_text="Send the same body there for older values.")
    results = TimelineEntrySerializer(many=True, help_text="Newest first.")
    since = DateTimeField(help_text="When the table's history begins.")
    context: Any = _text("On the first page. With it, `put/` and `delete/` replace only the newest value.")


class ItemChangeSerializer(_DifferenceSerializer):
    Key = attributes(required=True)
    change = CharField(help_text="`added`, `changed` or `removed`.")
    first_at = DateTimeField(help_text="Of the first selected write. `at` is that of the last.")
    writes = IntegerField()
    writers = WriterSerializer(many=True, help_text="The last write of each of at most 20.")
    overwritten_by = WriterSerializer(
        allow_null=True, help_text="The first later write that is not selected. An undo skips such an item."
    )


class WriterShareSerializer(Shape):
    writer = WriterSerializer()
    writes = IntegerField()
    items = IntegerField(help_text="How many it wrote, also if they ended as they began.")
    first_at = DateTimeField()
    at = DateTimeField()


class _BetweenSerializer(Shape):
    next = URLField(allow_null=True, help_text="A page may be short or empty, and still not be the last.")
    since = DateTimeField()
    until = DateTimeField()


class ItemChangesSerializer(_BetweenSerializer):
    results = ItemChangeSerializer(many=True)


class WriterSharesSerializer(_BetweenSerializer):
    results = WriterShareSerializer(many=True, help_text="Add up a writer's figures from all pages.")
