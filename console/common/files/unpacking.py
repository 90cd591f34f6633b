"""A file's bytes, out of gzip and within limits, a block at a time."""

import gzip
import zlib
from collections.abc import Iterator
from typing import IO

from console.common.files.errors import FileError, size_in_words

MAX_GZIP_RATIO = 500
"""How many times its own size a gzip file may unpack to, once it is past `RATIO_FREE_BYTES`."""
RATIO_FREE_BYTES = 16 << 20

_BLOCK_BYTES = 64 << 10
_GZIP = b"\x1f\x8b"


def unpacked(file: IO[bytes], max_bytes: int) -> Iterator[bytes]:
    """The file must be seekable. `max_bytes` limits the unpacked size."""
    file.seek(0)
    is_packed = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    source = gzip.GzipFile(fileobj=file, mode="rb") if is_packed else file
    size = 0
    try:
        while block := source.read(_BLOCK_BYTES):
            size += len(block)
            if size > max_bytes:
                verb = "unpacks to more" if is_packed else "is larger"
                raise FileError(f"The file {verb} than the limit of {size_in_words(max_bytes)}.")
            if is_packed and size > max(RATIO_FREE_BYTES, file.tell() * MAX_GZIP_RATIO):
                raise FileError(
                    f"The file unpacks to more than the limit of {MAX_GZIP_RATIO} times its size. "
                    "Unpack it first."
                )
            yield block
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FileError(f"The gzip file is damaged or cut short: {error}") from None
