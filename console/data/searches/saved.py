"""A table's saved searches, which all of its users share."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from console.cluster.catalog.tables.models import CatalogEntry
from console.data.searches.models import SavedSearch
from console.data.tables import directory
from storeengine.errors import ResourceInUseError, ResourceNotFoundError, ValidationError

MAX_PER_TABLE = 50


def of_table(table_name: str) -> QuerySet[SavedSearch]:
    directory.identify(table_name)
    return SavedSearch.objects.filter(table=table_name)


def find(table_name: str, search_id: UUID) -> SavedSearch:
    if found := of_table(table_name).filter(id=search_id).first():
        return found
    raise ResourceNotFoundError(f"The table {table_name} has no such saved search.")


@transaction.atomic
def add(table_name: str, name: str, parameters: str) -> SavedSearch:
    """Repeating it changes nothing."""
    searches = _locked(table_name)
    if twin := searches.filter(name=name, parameters=parameters).first():
        return twin
    _check_free(searches, name)
    if searches.count() >= MAX_PER_TABLE:
        raise ValidationError(f"A table can have {MAX_PER_TABLE} saved searches. Remove one first.")
    return searches.create(table=table_name, name=name, parameters=parameters)


@transaction.atomic
def change(table_name: str, search_id: UUID, **fields: str) -> SavedSearch:
    searches = _locked(table_name)
    if "name" in fields:
        _check_free(searches.exclude(id=search_id), fields["name"])
    searches.filter(id=search_id).update(**fields)
    return find(table_name, search_id)


def _locked(table_name: str) -> QuerySet[SavedSearch]:
    """Saves take turns, and none can outlive a deletion of the table that is under way."""
    CatalogEntry.objects.select_for_update(no_key=True).filter(name=table_name).first()
    return of_table(table_name)


def _check_free(searches: QuerySet[SavedSearch], name: str) -> None:
    if searches.filter(name=name).exists():
        raise ResourceInUseError(f"Another search is saved as “{name}”.")
