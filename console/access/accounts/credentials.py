"""The secrets that a cluster draws on its first start."""

import secrets
import string
from dataclasses import dataclass

SANDBOX_PREFIX = "RBOX"
"""Starts the id of every key outside the default sandbox, so that one is known for such even once revoked."""


@dataclass(frozen=True, repr=False)
class Credentials:
    secret_key: str
    username: str
    password: str
    token: str
    access_key_id: str
    secret_access_key: str
    has_user: bool = True
    """False while the user is deleted. The token and key are then refused, and the password is dropped."""

    @classmethod
    def draw(cls) -> "Credentials":
        # Letters and digits only, so that a double click selects them and no shell needs quotes.
        mixed = string.ascii_letters + string.digits
        return cls(
            secret_key=_random_text(mixed, 64),
            username="admin",
            password=_random_text(mixed, 20),
            token=_random_text(mixed, 40),
            access_key_id="RING" + _random_text(string.ascii_uppercase + string.digits, 16),
            secret_access_key=_random_text(mixed, 40),
        )


def _random_text(alphabet: str, length: int) -> str:
    return "".join(secrets.choice(alphabet) for _ in range(length))
