"""The prices that this console uses."""

from collections.abc import Mapping

from django.db import connection, transaction

from console.common.rest.edits import Values, merged
from console.designer.costs.models import OwnPrice
from storeengine.capacity.prices import AS_OF, LIST_PRICES, REGION, Prices
from storeengine.items.types import Document


def current_prices() -> Prices:
    return Prices(dict(OwnPrice.objects.values_list("name", "usd")))


@transaction.atomic
def replace_overrides(overrides: Mapping[str, object], seen: Values | None = None) -> None:
    with connection.cursor() as cursor:
        # A price that is not set has no row to lock.
        cursor.execute(f"LOCK {OwnPrice._meta.db_table} IN EXCLUSIVE MODE")
    overrides = merged(seen, overrides, current_prices().overrides)
    own = [OwnPrice(name=name, usd=usd) for name, usd in Prices().overridden(overrides).overrides.items()]
    OwnPrice.objects.exclude(name__in=overrides).delete()
    OwnPrice.objects.bulk_create(own, update_conflicts=True, unique_fields=["name"], update_fields=["usd"])


def describe(prices: Prices) -> Document:
    return {
        "region": REGION,
        "as_of": AS_OF,
        "description": prices.label,
        "listed": [{"name": name, **price._asdict()} for name, price in LIST_PRICES.items()],
        "overrides": prices.overrides,
    }
