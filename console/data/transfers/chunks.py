"""A transfer's file, kept as chunks."""

import io
from collections.abc import Iterable
from typing import IO, Any

from django.db.models import F
from django.db.models.functions import Length

from console.data.transfers.models import Chunk

CHUNK_BYTES = 512 << 10


def append(transfer_id: int, offset: int, pieces: Iterable[bytes]) -> int:
    """Store the pieces from `offset` on, and give the offset after them."""
    held = bytearray()

    def store(count: int) -> None:
        nonlocal offset
        Chunk.objects.create(transfer_id=transfer_id, offset=offset, data=bytes(held[:count]))
        del held[:count]
        offset += count

    for piece in pieces:
        held += piece
        while len(held) >= CHUNK_BYTES:
            store(CHUNK_BYTES)
    if held:
        store(len(held))
    return offset


def stored_bytes(transfer_id: int) -> int:
    ends = Chunk.objects.filter(transfer_id=transfer_id).annotate(end=F("offset") + Length("data"))
    return int(ends.order_by("-offset").values_list("end", flat=True).first() or 0)


def read_at(transfer_id: int, offset: int) -> bytes:
    """From `offset` to the end of its chunk. Empty at the end of the file."""
    before = Chunk.objects.filter(transfer_id=transfer_id, offset__lte=offset).order_by("-offset")
    start, data = before.values_list("offset", "data").first() or (0, b"")
    return bytes(data[offset - start :])


def open_file(transfer_id: int) -> IO[bytes]:
    return io.BufferedReader(_File(transfer_id), CHUNK_BYTES)


class _File(io.RawIOBase):
    def __init__(self, transfer_id: int) -> None:
        self._transfer_id = transfer_id
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            offset += stored_bytes(self._transfer_id)
            if offset < 0:
                raise OSError("The file is shorter than that.")
        self._offset = offset + (self._offset if whence == io.SEEK_CUR else 0)
        return self._offset

    def readinto(self, buffer: Any) -> int:
        data = read_at(self._transfer_id, self._offset)[: len(buffer)]
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)
