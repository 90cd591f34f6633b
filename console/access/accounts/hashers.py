"""Django's password hasher, but quick for a password that was drawn at random.

Slow hashing protects passwords that can be guessed. The first admin's has 119 random bits, so like a token
it needs none, and a new cluster need not wait for it.
"""

from django.contrib.auth.hashers import PBKDF2PasswordHasher

_FOR_DRAWN = 1


class Hasher(PBKDF2PasswordHasher):
    def encode_drawn(self, password: str) -> str:
        return self.encode(password, self.salt(), _FOR_DRAWN)

    def verify(self, password: str, encoded: str) -> bool:
        is_right = super().verify(password, encoded)
        if not is_right and self._is_drawn(encoded):
            # A refusal takes as long as any other, so its speed does not show that the user exists.
            self.harden_runtime(password, encoded)
        return is_right

    def must_update(self, encoded: str) -> bool:
        return not self._is_drawn(encoded) and super().must_update(encoded)

    def _is_drawn(self, encoded: str) -> bool:
        return bool(self.decode(encoded)["iterations"] == _FOR_DRAWN)
