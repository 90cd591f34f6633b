"""Choosing writes by their time and their author, for a list of changes and for an undo alike."""

import time

from rest_framework.exceptions import ValidationError
from rest_framework.fields import CharField

from console.common.rest.serializers import Moment, StrictShape
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.operations.history.changes import Selection
from storeengine.operations.history.window import checked_us, window_of

DEFAULT_SPAN_S = 3600

# `region` is taken: it chooses the table.
_AUTHOR_FIELDS = {name: name for name in ("kind", "application", "pattern", "operation", "user", "job")} | {
    "from_region": "region"
}


def _filter(help_text: str) -> CharField:
    return CharField(required=False, allow_blank=True, trim_whitespace=False, help_text=help_text)


class SelectionSerializer(StrictShape):
    since = Moment(required=False, help_text="Writes after it count. An hour before `until` by default.")
    until = Moment(required=False, help_text="Writes up to it count. Now by default.")
    kind = _filter("The kind of writer, such as `request`, `console`, `import` or `expiry`.")
    application = _filter("The SDK's app id. Empty for the writes that have none.")
    pattern = _filter("The id of a pattern of requests.")
    operation = _filter("Such as `UpdateItem`.")
    user = _filter("The name of a user of the console.")
    job = _filter("The id of an import, a bulk edit or an undo. It needs `kind`.")
    from_region = _filter("The Region that writes were replicated from. Empty for the table's own.")

    def validate(self, asked: Document) -> Document:
        if asked.get("job") and "kind" not in asked:
            raise ValidationError({"kind": "Say which kind of job it is, as each kind has its own ids."})
        return asked


def selection_of(table: Table, asked: Document) -> Selection:
    """`asked` is what SelectionSerializer validated. Refuses a moment that the history does not have."""
    earliest, now = window_of(table, time.time())
    until = asked.get("until", now)
    through_us = checked_us(table, until)
    after_us = checked_us(table, asked.get("since", min(until, max(earliest, until - DEFAULT_SPAN_S))))
    if after_us > through_us:
        raise ValidationError({"since": "It must not be after the end."})
    return Selection(
        after_us, through_us, {to: asked[name] for name, to in _AUTHOR_FIELDS.items() if name in asked}
    )
