"""What the audit keeps of a request. Only listed members keep their values, so a new secret stays out."""

from collections.abc import Mapping
from typing import Any

MAX_TEXT = 255
MAX_LISTED = 25

_SHOWN = frozenset(
    {
        *("name", "user", "role", "read_only", "tables", "users", "start", "next"),
        *("kind", "seconds", "node", "nodes", "zone", "from_zone", "process", "table", "queue", "index"),
        *("operations", "count", "entries", "delay_ms", "jitter_ms", "period_s", "probability", "seed"),
        *("pattern", "skip", "calls"),
        *("to", "weight", "force", "running", "format", "section", "stale_ms", "items_per_second"),
        *("drill", "cron", "every_s", "time_zone", "enabled", "as_of"),
        *("BackupName", "TargetTableName", "IndexName", "BillingMode", "DeletionProtectionEnabled"),
        *("Enabled", "AttributeName", "TagKeys"),
        *("SourceTableName", "SourceTableArn", "RestoreDateTime", "UseLatestRestorableTime"),
        *("ScalableDimension", "MinCapacity", "MaxCapacity", "PolicyName", "ContributorInsightsAction"),
        *("PointInTimeRecoveryEnabled", "RecoveryPeriodInDays", "days", "at"),
        *("batch", "batch_size", "window_s", "concurrency", "timeout_s", "max_retries", "max_age_s"),
        *("bisect", "partial_failures", "failure_queue"),
    }
)
_IDS = frozenset({"tokens", "keys"})
"""Kept only of a request that was served. Any other may have a secret in place of an id."""


def text(value: object) -> str:
    """Short, and fit for PostgreSQL, which takes neither U+0000 nor half a surrogate pair."""
    return str(value)[:MAX_TEXT].encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")


def summarize(members: Mapping[str, Any], *, without: str = "", was_served: bool = False) -> dict[str, Any]:
    """The harmless members, and under `also` the names of the others."""
    details: dict[str, Any] = {}
    others: list[str] = []
    shown = _SHOWN | _IDS if was_served else _SHOWN
    for name, value in members.items():
        if name in (without, "seen") or value is None:
            continue
        if name in shown and _is_plain(value):
            details[name] = _clipped(value)
        elif name in shown and isinstance(value, list) and all(map(_is_plain, value)):
            details[name] = [_clipped(each) for each in value[:MAX_LISTED]]
        elif len(others) < MAX_LISTED:
            others.append(text(name[:64]))
    return {**details, "also": others} if others else details


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _clipped(value: object) -> object:
    return text(value) if isinstance(value, str) else value
