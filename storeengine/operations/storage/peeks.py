"""A scan peeks into many ranges at once, which is one statement per node and all of a small table.

A peek brings at least one row, however large. So with large items, it takes a few ranges at a time.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from typing import TypeVar

PEEK_BYTES = 32 << 10

_ROUND_BYTES = 2 << 20
_FIRST_RANGES = 8
_MAX_TABLES = 10_000

_Place = TypeVar("_Place")
_Peek = TypeVar("_Peek")


class Peeks:
    def __init__(self) -> None:
        self._largest_bytes: dict[int, int] = {}

    async def into(
        self,
        table_id: int,
        places: Sequence[_Place],
        read: Callable[[_Place], Awaitable[_Peek]],
        size_of: Callable[[_Peek], int],
    ) -> AsyncGenerator[tuple[_Place, _Peek], None]:
        """Each place with what `read` found there. A failure is raised only when its turn comes."""
        while places:
            known_bytes = self._largest_bytes.get(table_id)
            count = _FIRST_RANGES if known_bytes is None else max(1, _ROUND_BYTES // max(known_bytes, 1))
            these, places = places[:count], places[count:]
            peeks = await asyncio.gather(*map(read, these), return_exceptions=True)
            if len(self._largest_bytes) >= _MAX_TABLES:
                self._largest_bytes.clear()
            sizes = [size_of(peek) for peek in peeks if not isinstance(peek, BaseException)]
            self._largest_bytes[table_id] = max([(known_bytes or 0) // 2, *sizes])
            for place, peek in zip(these, peeks, strict=True):
                if isinstance(peek, BaseException):
                    raise peek
                yield place, peek
