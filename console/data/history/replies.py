"""Versions, changes and their writers, as the REST API gives them."""

from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from console.data.history.timeline import Timeline
from storeengine.authors import Author
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.operations.history.changes import Change, Share

LookUp: TypeAlias = Callable[[Collection[str], Collection[str]], tuple[set[str], dict[str, str]]]
"""Of the ids of requests and of patterns: the requests that the log has, and the patterns in words."""

_EPOCH = datetime.fromtimestamp(0, UTC)


def moment(at_us: int) -> str:
    """To the microsecond, so that a read as of it gives exactly that version."""
    return (_EPOCH + timedelta(microseconds=at_us)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class Writers:
    """Describes some authors, with what the request log knows of them."""

    def __init__(self, authors: Iterable[Author | None], look_up: LookUp) -> None:
        known = [one for one in authors if one and one.request + one.pattern]
        requests, patterns = {one.request for one in known}, {one.pattern for one in known}
        self._logged, self._words = look_up(requests, patterns) if known else (set(), {})

    def describe(self, author: Author) -> Document:
        named = {name: getattr(author, name) or None for name in _SHOWN}
        return named | {
            "from_region": author.region or None,
            "pattern_text": self._words.get(author.pattern),
            "is_logged": author.request in self._logged,
        }


_SHOWN = ("kind", "request", "operation", "application", "access_key", "pattern", "user", "job")


def describe_timeline(timeline: Timeline, look_up: LookUp) -> list[Document]:
    writers = Writers((one.author for one in timeline.versions), look_up)
    entries: list[Document] = [
        {
            "at": moment(at_us),
            "Item": _item(new),
            "request": author.request or None,
            "change": "added" if old is None else "removed" if new is None else "changed",
            "OldItem": _item(old),
            "writer": writers.describe(author),
        }
        for at_us, author, old, new in timeline.versions
    ]
    if timeline.held:
        held = {"at": moment(timeline.since_us), "Item": timeline.held.decode(), "change": "held"}
        entries.append(dict.fromkeys(("request", "OldItem", "writer")) | held)
    return entries


def describe_changes(changes: list[Change], look_up: LookUp) -> list[Document]:
    writers = Writers(
        (one for change in changes for one in (*change.writers, change.overwritten_by)), look_up
    )
    return [
        {
            "Key": change.key,
            "change": change.kind,
            "OldItem": _item(change.before),
            "Item": _item(change.after),
            "first_at": moment(change.first_us),
            "at": moment(change.last_us),
            "writes": change.writes,
            "writers": list(map(writers.describe, change.writers)),
            "overwritten_by": change.overwritten_by and writers.describe(change.overwritten_by),
        }
        for change in changes
    ]


def describe_shares(shares: list[Share], look_up: LookUp) -> list[Document]:
    writers = Writers((share.writer for share in shares), look_up)
    return [
        {
            "writer": writers.describe(share.writer),
            "writes": share.writes,
            "items": share.items,
            "first_at": moment(share.first_us),
            "at": moment(share.last_us),
        }
        for share in shares
    ]


def _item(stored: StoredItem | None) -> Item | None:
    return stored.decode() if stored else None
