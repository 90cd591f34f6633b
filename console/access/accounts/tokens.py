"""Bearer tokens. They are long and random, so a fast unsalted hash protects them and can be looked up."""

import hashlib

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.crypto import get_random_string

from console.access.accounts.enabling import require_enabled
from console.access.accounts.models import Token
from console.common.roles import Role, has_role
from storeengine import sandboxes
from storeengine.errors import LimitExceededError

MAX_PER_USER = 100


def issue(user: User, name: str) -> tuple[Token, str]:
    """A new token, and its text, which cannot be had again."""
    require_enabled(user)
    if user.tokens.count() >= MAX_PER_USER:
        raise LimitExceededError(f"A user may have {MAX_PER_USER} tokens. Revoke one first.")
    text = get_random_string(40)
    return Token.objects.create(user=user, name=name, digest=_digest(text)), text


def managed_by(user: User) -> QuerySet[Token]:
    """One's own tokens, and for an admin everyone's."""
    tokens = Token.objects.select_related("user")
    return tokens if has_role(user, Role.ADMIN) else tokens.filter(user=user)


def register_token(user: User, token: str) -> None:
    """Let `token` act as `user`. Repeating this changes nothing."""
    Token.objects.get_or_create(digest=_digest(token), defaults={"user": user})


def find(token: str) -> Token | None:
    """In any sandbox, if both it and its user are enabled."""
    usable = Token.everywhere.select_related("user").filter(enabled=True, user__is_active=True)
    return usable.filter(digest=_digest(token)).first()


def user_for_token(token: str) -> User | None:
    """The user who holds `token`, if it is the current sandbox's."""
    found = find(token)
    return found.user if found and found.sandbox == sandboxes.current() else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="surrogatepass")).hexdigest()
