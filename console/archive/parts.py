"""What an archive's frames hold, one part each, as MessagePack. This is a stored format.

The start comes first, then the control database's records and a head for each *holder*: a table, a queue
or an on-demand backup. Their contents follow, and name their holder by the id that it had. The items of
a global table are there once, under one of its replicas.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import IO, TypeAlias

import msgspec

from console.archive.errors import DamagedError
from console.archive.frames import read_frames
from storeengine.items.schema import TableDefinition
from storeengine.queues.definitions import QueueSettings
from storeengine.regions import HOME


class _Part(msgspec.Struct, frozen=True, tag=str.lower, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Start(_Part, frozen=True):
    began_at: datetime
    regions: tuple[str, ...] = ()
    """Their names, the home Region's first. Empty if there is no other."""


class Records(_Part, frozen=True):
    model: str
    json: bytes
    """A list, as Django's serializers give it."""


class TableHead(_Part, frozen=True):
    id: int
    uuid: str
    created_at: datetime
    definition: TableDefinition
    region: str = HOME


class QueueHead(_Part, frozen=True):
    id: int
    name: str
    settings: QueueSettings
    tags: dict[str, str]
    created_at: datetime
    modified_at: datetime
    region: str = HOME


class BackupHead(_Part, frozen=True):
    id: int
    label: str
    name: str
    created_at: datetime
    item_count: int
    size_bytes: int
    table_uuid: str
    table_created_at: datetime
    definition: TableDefinition
    region: str = HOME
    expires_at: datetime | None = None


class Items(_Part, frozen=True):
    """Each as `StoredItem` encodes it. Keys hash a table's id, so a restore works them out again."""

    holder: int
    items: list[bytes]


class Changes(_Part, frozen=True):
    """Rows of a table's history, which each replica has of its own.

    Each is its item's partition key, the rest of the row's key after the hash of that, and its value.
    """

    holder: int
    rows: list[tuple[bytes, bytes, bytes]]


class Versions(_Part, frozen=True):
    """Rows of a leaderless table: each its clock and its siblings, as an on-demand backup packs them."""

    holder: int
    rows: list[bytes]


class Messages(_Part, frozen=True):
    """From one bin: each its key, its state and its letter."""

    holder: int
    place: int
    messages: list[tuple[bytes, bytes, bytes]]
    early: bool
    """Whether most of these come again later, as they do in archives that were not read from a cut."""
    memos: list[tuple[bytes, bytes]] = []
    """The rows that hold a FIFO queue's deduplication ids."""


class BackupRows(_Part, frozen=True):
    holder: int
    rows: list[tuple[bytes, bytes]]


class Withdrawal(_Part, frozen=True):
    """The holder was deleted while it was read, so it is not to be restored."""

    holder: int


Head: TypeAlias = TableHead | QueueHead | BackupHead
Contents: TypeAlias = Items | Changes | Versions | Messages | BackupRows
Part: TypeAlias = Start | Records | Head | Contents | Withdrawal

encode = msgspec.msgpack.Encoder().encode
_DECODER = msgspec.msgpack.Decoder(Part)


def read_parts(source: IO[bytes]) -> Iterator[Part]:
    for payload in read_frames(source):
        try:
            yield _DECODER.decode(payload)
        except msgspec.DecodeError as error:
            raise DamagedError(f"a part cannot be read ({error})") from error
