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
_OTHER_FORMATS = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "an image",
    b"\xe0\x01\x00\xea": "in Amazon Ion. Export the table as DynamoDB JSON",
    b"$ion_1_0": "in Amazon Ion. Export the table as DynamoDB JSON",
    _GZIP: "compressed twice. Unpack it once",
}


def unpacked(file: IO[bytes], max_bytes: int) -> Iterator[bytes]:
    """The file must be seekable. `max_bytes` limits the unpacked size."""
    file.seek(0)
    is_packed = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    source = gzip.GzipFile(fileobj=file, mode="rb") if is_packed else file
    size = 0
    try:
        while block := source.read(_BLOCK_BYTES):
            if not size:
                _check_format(block)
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


def _check_format(head: bytes) -> None:
    for start, kind in _OTHER_FORMATS.items():
        if head.startswith(start):
            raise FileError(f"The file is {kind}.")
