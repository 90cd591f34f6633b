"""The cluster's Regions, and their names."""

from django.conf import settings
from django.db import connection

from console.cluster.models import Region
from storeengine import regions
from storeengine.errors import ValidationError


def others() -> list[str]:
    """All but the home Region, oldest first."""
    return list(Region.objects.exclude(name=settings.RINGSIDE_REGION).values_list("name", flat=True))


def names() -> list[str]:
    return [settings.RINGSIDE_REGION, *others()]


def hold() -> None:
    """Keep the current Region from being removed until the transaction that makes something in it ends."""
    if region := regions.current():
        with connection.cursor() as cursor:
            cursor.execute("SELECT FROM cluster_region WHERE name = %s FOR KEY SHARE", [region])
            if not cursor.rowcount:
                raise ValidationError(f"The Region {region} has been removed.")


def name_of(region: str) -> str:
    return region or settings.RINGSIDE_REGION


def find(name: str) -> str:
    """The Region as the engine knows it."""
    if name == settings.RINGSIDE_REGION:
        return regions.HOME
    if name not in (known := names()):
        raise ValidationError(
            f"This cluster has no Region of that name. It has {', '.join(known)}. "
            "Add one with `ringside up --regions`, or on the console's Regions page."
        )
    return name
