"""Contexts: opaque proof of what a client last saw under one key of one table.

On a leader table a context is a digest of the item, or of its absence. It is signed together with the
table and the key, which tells a damaged or misplaced context from one that is merely out of date.
"""

import hashlib
import json
from typing import Any

from django.core.signing import BadSignature, Signer

from storeengine.errors import ValidationError
from storeengine.items.types import Item, Value
from storeengine.items.values import SET_TYPES


class Contexts:
    """The contexts of one key. Keys and items must be in canonical form."""

    def __init__(self, table_uuid: str, key: Item) -> None:
        self._signer = Signer(salt=f"context {table_uuid} {_digest(key)}", sep=".")

    def of(self, item: Item | None) -> str:
        return self._signer.sign(_digest(item))

    def matches(self, context: str, item: Item | None) -> bool:
        try:
            return self._signer.unsign(context) == _digest(item)
        except BadSignature:
            raise ValidationError("The context is damaged, or belongs to another table or key.") from None


def _digest(item: Item | None) -> str:
    text = json.dumps(None if item is None else _ordered({"M": item}), sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def _ordered(value: Value) -> dict[str, Any]:
    [(kind, content)] = value.items()
    if kind in SET_TYPES:
        return {kind: sorted(content)}
    if kind == "L":
        return {kind: [_ordered(element) for element in content]}
    if kind == "M":
        return {kind: {name: _ordered(member) for name, member in content.items()}}
    return value
