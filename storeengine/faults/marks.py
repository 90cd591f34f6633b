"""How a fault names an item or a message to another process."""

from hashlib import blake2b


def mark_of(source: str, *parts: bytes) -> str:
    """`parts` are a message's body, or the values of an item's key in any order."""
    return blake2b(repr((source, sorted(filter(None, parts)))).encode(), digest_size=16).hexdigest()
