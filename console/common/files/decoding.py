"""From the bytes of a file to its text.

The standard library tells Unicode's forms apart. Any other encoding has to be named: detectors take one code
page for another, which changes letters without an error.
"""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import chain
from typing import IO

from console.common.files.errors import FileError, QuestionError
from console.common.files.foreign import refuse_foreign
from console.common.files.unpacking import unpacked


def text_blocks(file: IO[bytes], max_bytes: int, encoding: str | None = None) -> Iterator[str]:
    """A seekable file's text, unpacked and without its BOM."""
    blocks = unpacked(file, max_bytes)
    head = next(blocks, b"")
    refuse_foreign(head)
    encoding = known_encoding(encoding or json.detect_encoding(head))
    line = 1
    try:
        for place, text in enumerate(codecs.iterdecode(chain([head], blocks), encoding)):
            yield text if place else text.lstrip("\ufeff")
            line += text.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise QuestionError(
            f"Line {line} is not {encoding.removesuffix('-sig')} text. Save the file as UTF-8, or name its "
            "encoding. Excel uses cp1252 in Western Europe and the Americas.",
            "encoding",
        ) from None


def whole_text(data: bytes, max_bytes: int, encoding: str | None = None) -> str:
    """A small file's whole text, with "\\n" for every line ending."""
    return io.StringIO("".join(text_blocks(io.BytesIO(data), max_bytes, encoding)), newline=None).read()


def known_encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")  # Unlike a lookup, this refuses codecs such as zlib.
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise FileError(f"There is no encoding {name!r:.60}. Try utf-8, cp1252 or shift_jis.") from None
