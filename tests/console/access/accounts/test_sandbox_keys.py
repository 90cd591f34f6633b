import asyncio

import pytest

from console.access.accounts import keyring
from storeengine import sandboxes
from storeengine.wire.errors import UnrecognizedClientError
from storeengine.wire.keys import Key

NEW = Key("RBOX" + "A" * 16, "secret", sandbox=7)


@pytest.fixture
def reads(monkeypatch):
    asked = []

    async def read(_, ids):
        asked.append(ids)
        return {NEW.id: NEW} if NEW.id in ids else {}

    monkeypatch.setattr(keyring, "in_control_database", read)
    return asked


async def test_a_new_key_is_found_in_the_one_read_that_a_crowd_of_unknown_ones_shares(reads):
    ring = keyring.Keyring()
    await asyncio.gather(*map(ring.search, [NEW.id, *(f"RBOX{number:016d}" for number in range(200))]))
    await ring.search("test")
    assert (ring.find(NEW.id), len(reads)) == (NEW, 1)


def test_where_any_key_will_do_that_of_a_deleted_sandbox_does_not():
    assert keyring.Keyring().sandbox_of("test") == sandboxes.DEFAULT
    with pytest.raises(UnrecognizedClientError):
        keyring.Keyring().sandbox_of(NEW.id)
