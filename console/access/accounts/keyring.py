"""The AWS keys that the endpoint accepts, held in memory so that no request waits for a database."""

from django.conf import settings
from django.utils.crypto import salted_hmac

from console.access.accounts.keys import access_of
from console.access.accounts.models import AccessKey
from console.common.database import in_control_database
from storeengine import sandboxes
from storeengine.wire.keys import Key, Limits

OWN_KEY_ID = "RINGSIDEINTERNAL"


def own_key() -> Key:
    """What the demo, drills and experiments sign with. It is stored nowhere, and outlives every user."""
    secret = salted_hmac(OWN_KEY_ID, "secret access key", settings.SECRET_KEY, algorithm="sha256")
    return Key(OWN_KEY_ID, secret.hexdigest())


def load_keys() -> dict[str, Key]:
    keys = [own_key()]
    for row in AccessKey.everywhere.filter(enabled=True, user__is_active=True).select_related("user"):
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
        self._keys: dict[str, Key] = {}

    def find(self, access_key_id: str) -> Key | None:
        return self._keys.get(access_key_id)

    def sandbox_of(self, access_key_id: str) -> int:
        """For an endpoint that takes any key. Those that it does not know are the default sandbox's."""
        key = self._keys.get(access_key_id)
        return key.sandbox if key else sandboxes.DEFAULT

    async def reload(self, _: str) -> None:
        self._keys = await in_control_database(load_keys)
