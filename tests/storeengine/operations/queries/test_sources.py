import pytest

from storeengine.errors import ValidationError
from storeengine.items.schema import Index, IndexKeys, KeyAttribute, KeySchema, Table, TableDefinition
from storeengine.operations.queries.sources import Source


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("building", "Cannot read from backfilling global secondary index: later"),
        ("deleting", "The table does not have the specified index: later"),
    ],
)
def test_incomplete_index_cannot_be_read(state, message):
    index = Index("later", 1, True, IndexKeys((KeyAttribute("team", "S"),)), state=state)
    definition = TableDefinition("players", KeySchema(KeyAttribute("pk", "S")), indexes=(index,))
    with pytest.raises(ValidationError, match=message):
        Source.of(Table(1, "uuid", 1, False, 1.0, definition), "later")
