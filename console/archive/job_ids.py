"""Jobs are not archived, but histories name them by their ids. So no later job may get one of those."""

from collections import Counter

from django.db import connection

from console.archive.parts import Changes
from console.data.bulk.models import BulkEdit
from console.data.transfers.models import Transfer
from storeengine.nodes.records import Row
from storeengine.operations.storage.history_rows import author_of

_MODELS = {"import": Transfer, "bulk": BulkEdit, "undo": BulkEdit}
_SKIP_PAST = "SELECT setval(name, greatest(nextval(name), %s)) FROM pg_get_serial_sequence(%s, 'id') AS name"


class JobIds:
    def __init__(self) -> None:
        self._highest = Counter[str]()

    def note(self, part: Changes) -> None:
        for _, key, value in part.rows:
            if (author := author_of(Row(key, 0, value))).job:
                self._highest[author.kind] = max(self._highest[author.kind], int(author.job))

    def reserve(self) -> None:
        with connection.cursor() as cursor:
            for kind, highest in self._highest.items():
                cursor.execute(_SKIP_PAST, [highest, _MODELS[kind]._meta.db_table])
