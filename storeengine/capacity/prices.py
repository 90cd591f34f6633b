"""AWS's list prices, in USD. They are dated data: a user may replace any of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from storeengine.errors import ValidationError

REGION = "us-east-1"
AS_OF = "2026-10-28"
MAX_USD = 1_000_000


class ListPrice(NamedTuple):
    usd: float
    title: str
    per: str
    is_confirmed: bool = True
    """False for a figure whose source bears no date."""


LIST_PRICES = {
    "read_request": ListPrice(0.125, "On-demand reads", "million units"),
    "write_request": ListPrice(0.625, "On-demand writes", "million units"),
    "read_capacity": ListPrice(0.00013, "Provisioned reads", "RCU-hour"),
    "write_capacity": ListPrice(0.00065, "Provisioned writes", "WCU-hour"),
    "storage": ListPrice(0.25, "Storage", "GB-month"),
    "ia_read_request": ListPrice(0.155, "On-demand reads, Standard-IA", "million units"),
    "ia_write_request": ListPrice(0.78, "On-demand writes, Standard-IA", "million units"),
    "ia_read_capacity": ListPrice(0.00016, "Provisioned reads, Standard-IA", "RCU-hour", False),
    "ia_write_capacity": ListPrice(0.00081, "Provisioned writes, Standard-IA", "WCU-hour", False),
    "ia_storage": ListPrice(0.10, "Storage, Standard-IA", "GB-month"),
    "stream_reads": ListPrice(0.02, "Stream reads", "100,000 calls"),
    "point_in_time_recovery": ListPrice(0.20, "Point-in-time recovery", "GB-month"),
    "backup": ListPrice(0.10, "Backups", "GB-month"),
    "restore": ListPrice(0.15, "Restores", "GB"),
    "reserved_1y_read_upfront": ListPrice(30, "Reads reserved for 1 year, up front", "100 RCU", False),
    "reserved_1y_read_hourly": ListPrice(0.0025, "Reads reserved for 1 year", "100 RCU an hour", False),
    "reserved_1y_write_upfront": ListPrice(150, "Writes reserved for 1 year, up front", "100 WCU", False),
    "reserved_1y_write_hourly": ListPrice(0.0128, "Writes reserved for 1 year", "100 WCU an hour", False),
    "reserved_3y_read_upfront": ListPrice(36, "Reads reserved for 3 years, up front", "100 RCU", False),
    "reserved_3y_read_hourly": ListPrice(0.0016, "Reads reserved for 3 years", "100 RCU an hour", False),
    "reserved_3y_write_upfront": ListPrice(180, "Writes reserved for 3 years, up front", "100 WCU", False),
    "reserved_3y_write_hourly": ListPrice(0.0081, "Writes reserved for 3 years", "100 WCU an hour", False),
}


@dataclass(frozen=True, slots=True)
class Prices:
    overrides: Mapping[str, float] = field(default_factory=dict)

    def __getitem__(self, name: str) -> float:
        return self.overrides.get(name, LIST_PRICES[name].usd)

    def of_class(self, name: str, table_class: str) -> float:
        return self[name if table_class == "STANDARD" else f"ia_{name}"]

    def overridden(self, changes: Mapping[str, object]) -> "Prices":
        return Prices({**self.overrides, **{name: _checked(name, usd) for name, usd in changes.items()}})

    @property
    def label(self) -> str:
        """Says which prices these are."""
        listed = f"AWS list prices for {REGION} as of {AS_OF}, in USD"
        own = ", ".join(f"{name} = {usd:g}" for name, usd in sorted(self.overrides.items()))
        return f"{listed}, except for your own: {own}" if own else listed


def _checked(name: str, usd: object) -> float:
    if name not in LIST_PRICES:
        advice = "".join(f" Did you mean {close}?" for close in get_close_matches(name[:80], LIST_PRICES, 1))
        raise ValidationError(f"There is no price named {name[:80]!r}.{advice}")
    if isinstance(usd, bool) or not isinstance(usd, int | float) or not 0 <= usd <= MAX_USD:
        raise ValidationError(f"The price {name} must be a number from 0 to {MAX_USD:,}.")
    return float(usd)
