import pytest

from console.cluster.catalog.tables import entries, members
from console.cluster.models import Region
from storeengine.errors import ValidationError
from storeengine.items.schema import KeyAttribute, KeySchema, TableDefinition
from storeengine.operations.catalogs.tables import MemberChange
from storeengine.sequences.records import TABLE

pytestmark = pytest.mark.django_db


def test_the_table_of_sequences_gets_no_replica():
    definition = TableDefinition(TABLE, KeySchema(KeyAttribute("sequence", "S"), KeyAttribute("entry", "S")))
    table = entries.create(definition)
    Region.objects.create(name="eu-north-1")
    with pytest.raises(ValidationError, match="given out twice"):
        members.change(TABLE, lambda *_: MemberChange({"eu-north-1": definition}))
    assert entries.in_every_region(TABLE) == [table]
