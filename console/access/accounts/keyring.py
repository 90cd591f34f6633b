"""The AWS keys that the endpoint accepts, held in memory so that no request waits for a database."""

import asyncio
import re
import time
from collections.abc import Collection

from django.conf import settings
from django.utils.crypto import salted_hmac

from console.access.accounts.credentials import SANDBOX_PREFIX
from console.access.accounts.keys import access_of
from console.access.accounts.models import AccessKey
from console.common.database import in_control_database
from storeengine import sandboxes
from storeengine.wire.errors import UnrecognizedClientError
from storeengine.wire.keys import Key, Limits

OWN_KEY_ID = "RINGSIDEINTERNAL"
QUIET_S = 0.1
"""After looking for a key in vain, a process leaves the control database alone for this long."""

_OF_A_SANDBOX = re.compile(SANDBOX_PREFIX + "[A-Z0-9]{16}")


def own_key() -> Key:
    """What the demo, drills and experiments sign with. It is stored nowhere, and outlives every user."""
    secret = salted_hmac(OWN_KEY_ID, "secret access key", settings.SECRET_KEY, algorithm="sha256")
    return Key(OWN_KEY_ID, secret.hexdigest())


def load_keys(ids: Collection[str] = ()) -> dict[str, Key]:
    """Those of `ids` that can be used, or without any, all."""
    keys = [] if ids else [own_key()]
    rows = AccessKey.everywhere.filter(enabled=True, user__is_active=True).select_related("user")
    for row in rows.filter(access_key_id__in=ids) if ids else rows.prefetch_related("user__sandboxes"):
        limits = Limits(access_of(row), None if row.tables is None else frozenset(row.tables))
        keys.append(
            Key(
                row.access_key_id,
                row.secret,
                row.user.username,
                None if limits == Limits() else limits,
                row.sandbox,
            )
        )
    return {key.id: key for key in keys}


class Keyring:
    def __init__(self) -> None:
        self.used: set[int] = set()
        """The sandboxes, other than the default one, whose keys were asked for. Its reader empties it."""
        self._keys: dict[str, Key] = {}
        # One read at a time, or an older one could bring back a key that was revoked.
        self._turn = asyncio.Lock()
        self._wanted: set[str] = set()
        self._next_search: asyncio.Task[None] | None = None
        self._quiet_until = 0.0

    def find(self, access_key_id: str) -> Key | None:
        key = self._keys.get(access_key_id)
        if key is not None and key.sandbox:
            self.used.add(key.sandbox)
        return key

    def sandbox_of(self, access_key_id: str) -> int:
        """For an endpoint that takes any key. What outlives its sandbox must not act in the default one."""
        if key := self.find(access_key_id):
            return key.sandbox
        if _OF_A_SANDBOX.fullmatch(access_key_id):
            raise UnrecognizedClientError("This key was revoked, or its sandbox was deleted.")
        return sandboxes.DEFAULT

    async def reload(self, access_key_id: str) -> None:
        async with self._turn:
            if access_key_id:
                await self._load({access_key_id})
            else:
                self._keys = await in_control_database(load_keys)

    async def search(self, access_key_id: str) -> None:
        """A new sandbox's first request can outrun the notification. All who wait share one read."""
        if _OF_A_SANDBOX.fullmatch(access_key_id):
            self._wanted.add(access_key_id)
            self._next_search = self._next_search or asyncio.create_task(self._search())
            await asyncio.shield(self._next_search)

    async def _search(self) -> None:
        async with self._turn:
            await asyncio.sleep(max(0, self._quiet_until - time.monotonic()))
            wanted, self._wanted, self._next_search = self._wanted - self._keys.keys(), set(), None
            try:
                if wanted:
                    await self._load(wanted)
            finally:
                if wanted - self._keys.keys():
                    self._quiet_until = time.monotonic() + QUIET_S

    async def _load(self, ids: set[str]) -> None:
        found = await in_control_database(load_keys, ids)
        for gone in ids - found.keys():
            self._keys.pop(gone, None)
        self._keys.update(found)
