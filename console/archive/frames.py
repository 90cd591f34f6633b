"""An archive's bytes: a signature, the format's number, then frames. No later format may change this.

A frame is its length, its compressed payload, and a SHA-256 of the digest before it and of both. So a frame
that is changed, moved or left out is noticed before it is used. An empty frame ends the file.
"""

import zlib
from collections.abc import Iterator
from hashlib import sha256
from typing import IO

from console.archive.errors import ArchiveError, DamagedError

FORMAT = 1
MAX_PAYLOAD_BYTES = 256 << 20

# As in PNG, a transfer that drops the eighth bit or converts line ends spoils the signature.
_SIGNATURE = b"\x89Ringside\r\n\x1a\n"
_FORMAT_BYTES = 2
_LENGTH_BYTES = 4
_DIGEST_BYTES = sha256().digest_size


class FrameWriter:
    def __init__(self, target: IO[bytes]) -> None:
        self._target = target
        head = _SIGNATURE + FORMAT.to_bytes(_FORMAT_BYTES)
        self._digest = sha256(head).digest()
        target.write(head)

    def write(self, payload: bytes) -> None:
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise ArchiveError(f"A record is larger than the {MAX_PAYLOAD_BYTES >> 20} MB that fit a frame.")
        # The fastest level, as the cluster is serving on the same processors.
        self._frame(zlib.compress(payload, 1))

    def end(self) -> None:
        self._frame(b"")

    def _frame(self, packed: bytes) -> None:
        frame = len(packed).to_bytes(_LENGTH_BYTES) + packed
        self._digest = sha256(self._digest + frame).digest()
        self._target.write(frame + self._digest)


def read_frames(source: IO[bytes]) -> Iterator[bytes]:
    """Each payload, once its checksum is right. Only a reader that gets to the end has seen a whole file."""
    source.seek(0)
    if source.read(len(_SIGNATURE)) != _SIGNATURE:
        raise ArchiveError("This is not an archive from `ringside backup`, or its start is damaged.")
    number = _exactly(source, _FORMAT_BYTES)
    digest = sha256(_SIGNATURE + number).digest()
    while True:
        at = source.tell()
        length = _exactly(source, _LENGTH_BYTES)
        if int.from_bytes(length) > MAX_PAYLOAD_BYTES:
            raise DamagedError(f"the frame at byte {at:,} has an impossible length")
        packed = _exactly(source, int.from_bytes(length))
        digest = sha256(digest + length + packed).digest()
        if _exactly(source, _DIGEST_BYTES) != digest:
            raise DamagedError(f"the frame at byte {at:,} fails its checksum")
        # Only a checksum tells a newer format from a damaged number.
        _check_format(int.from_bytes(number))
        if not packed:
            break
        yield _unpack(packed, at)
    if source.read(1):
        raise DamagedError(f"it goes on past its end at byte {source.tell() - 1:,}")


def _check_format(number: int) -> None:
    if number > FORMAT:
        raise ArchiveError(
            f"The archive has format {number}, and this Ringside reads up to {FORMAT}. Upgrade Ringside."
        )


def _exactly(source: IO[bytes], count: int) -> bytes:
    data = source.read(count)
    if len(data) < count:
        raise DamagedError(f"it is cut short at byte {source.tell():,}")
    return data


def _unpack(packed: bytes, at: int) -> bytes:
    unpacker = zlib.decompressobj()
    try:
        payload = unpacker.decompress(packed, MAX_PAYLOAD_BYTES)
    except zlib.error as error:
        raise DamagedError(f"the frame at byte {at:,} cannot be unpacked") from error
    if not unpacker.eof:
        raise DamagedError(f"the frame at byte {at:,} is incomplete or too large")
    return payload
