"""Names of tables and queues without the part that a test run makes up: `orders-{}` for `orders-3f9a2c1b`."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from console.traffic.model.templates import BLANK

_MAX_CHARACTERS = 255
_UUID = re.compile(r"[0-9a-f]{8}([-_])(?:[0-9a-f]{4}\1){3}[0-9a-f]{12}", re.IGNORECASE)
_PIECE = re.compile(r"[A-Za-z0-9]+")
# A number, a short hexadecimal one, or one of pytest-xdist's workers.
_MADE_UP = re.compile(r"\d+|(?=.*\d)[0-9a-f]{4,}|gw\d+")
_HEX_WITHOUT_DIGITS = re.compile(r"[a-f]{6,}")
_GLUED = re.compile(r"([A-Za-z]+?)[0-9a-f]{8,}|([A-Za-z]{5,})\d{3,}")
# Such as `orders`, `OrdersV2` or `e2e`.
_CHOSEN = re.compile(r"[A-Za-z]+\d{0,2}|.{1,5}")
_BLANKS = re.compile(r"\{\}(?:[-_.]*\{\})+")


def is_wildcard(text: str) -> bool:
    return "*" in text and re.fullmatch(r"[\w.*-]{1,255}", text, re.ASCII) is not None


def steady_name(name: str, wildcards: Sequence[str] = ()) -> str:
    """`wildcards`, such as `orders-*`, are for the made-up parts that look like words."""
    for wildcard in wildcards:
        if fnmatchcase(name, wildcard):
            return wildcard.replace("*", BLANK)
    return _BLANKS.sub(BLANK, _PIECE.sub(_steady_piece, _UUID.sub(BLANK, name[:_MAX_CHARACTERS])))


def _steady_piece(found: re.Match[str]) -> str:
    piece = found[0]
    if _MADE_UP.fullmatch(piece) or (piece != found.string and _HEX_WITHOUT_DIGITS.fullmatch(piece)):
        return BLANK
    if glued := _GLUED.fullmatch(piece):
        return (glued[1] or glued[2]) + BLANK
    return piece if _CHOSEN.fullmatch(piece) else BLANK
