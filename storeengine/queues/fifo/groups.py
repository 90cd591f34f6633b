"""Looking at a FIFO queue's groups, to see which are blocked and by what."""

from dataclasses import replace
from typing import NamedTuple

from storeengine.leader.coordinator import Caller, all_of
from storeengine.queues.fifo.bins import FifoStorage
from storeengine.queues.messages import Message
from storeengine.queues.moving import in_groups
from storeengine.queues.rows import Letter, Sighting

_SHOWN_CHARACTERS = 200


class Group(NamedTuple):
    name: str
    messages: int
    head: Message
    """Its first message, abridged. While that is hidden, the group is blocked."""


async def survey(storage: FifoStorage, caller: Caller, limit: int) -> list[Group]:
    """The blocked ones, and then the others in the order of their turns."""
    source, now_ms, renewed = storage.bin, storage.options.now_ms(), storage.coordinator.renewed
    turns = await source.turns(caller, now_ms + 1, None, limit) + await source.turns(
        caller, 0, now_ms + 1, limit
    )
    groups: dict[str, Group] = {}
    for heads in in_groups([Sighting.of(row) for row in turns[:limit]]):
        letters = await source.letters(renewed(caller), [one.key for one in heads])
        lengths = await all_of(source.length_of_line(renewed(caller), one.key) for one in heads)
        for one, length in zip(heads, lengths, strict=True):
            if length and (letter := letters.get(one.key)):
                name = letter.content.group or ""
                groups[name] = Group(name, length, _abridged(letter).as_message(one.state, now_ms))
    return list(groups.values())


def _abridged(letter: Letter) -> Letter:
    content = letter.content
    return replace(letter, content=replace(content, body=content.body[:_SHOWN_CHARACTERS], attributes={}))
