"""The cluster's Regions, and their names."""

from django.conf import settings

from console.cluster.models import Region
from storeengine import regions
from storeengine.errors import ValidationError

MAX_OTHERS = 4


def others() -> list[str]:
    """All but the home Region, oldest first."""
    return list(Region.objects.exclude(name=settings.RINGSIDE_REGION).values_list("name", flat=True))


def name_of(region: str) -> str:
    return region or settings.RINGSIDE_REGION


def find(name: str) -> str:
    """The Region as the engine knows it."""
    if name == settings.RINGSIDE_REGION:
        return regions.HOME
    if name not in (known := others()):
        names = ", ".join([settings.RINGSIDE_REGION, *known])
        raise ValidationError(
            f"This cluster has no Region of that name. It has {names}. Add one with `ringside up --regions`, "
            "or on the console's Regions page."
        )
    return name
