"""Which samples a table has had, so that one that was deleted from it is not loaded again unasked."""

from collections.abc import Collection, Iterable
from hashlib import blake2b

from django.db import transaction

from console.cluster.catalog.tables import entries
from console.designer.designs.models import LoadedSamples
from storeengine.items.keys import ItemKey, pack
from storeengine.items.schema import Table


def digest_of(key: ItemKey) -> str:
    return blake2b(pack(key.partition) + key.sort, digest_size=12).hexdigest()


def deleted_from(table: Table, present: Collection[ItemKey], absent: Collection[ItemKey]) -> set[ItemKey]:
    """A table without a record that holds some of the samples, such as a restored one, had them all."""
    record = LoadedSamples.objects.filter(table_id=table.id).first()
    if record is None:
        return set(absent if present else ())
    if record.digests is None:
        return set(absent)
    digests = set(record.digests)
    return {key for key in absent if digest_of(key) in digests}


@transaction.atomic
def remember(name: str, keys: Iterable[ItemKey], *, are_all: bool = True) -> None:
    """Unless `are_all`, a table that may have had any sample stays such a table."""
    if table := entries.locked(name):
        record, _ = LoadedSamples.objects.get_or_create(table_id=table.id, defaults={"digests": []})
        if are_all or record.digests is not None:
            record.digests = sorted({*(record.digests or ()), *map(digest_of, keys)})
            record.save()
