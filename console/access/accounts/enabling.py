"""Users, tokens and keys come out of an archive disabled, as any may have been revoked since it was made."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

from django.contrib.auth.models import User
from django.db import transaction

from console.access.accounts.models import AccessKey, Token
from storeengine.errors import ResourceNotFoundError, ValidationError

K = TypeVar("K")
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Accounts:
    users: list[User]
    tokens: list[Token]
    keys: list[AccessKey]

    @classmethod
    def disabled(cls) -> Self:
        return cls(
            list(User.objects.filter(is_active=False).order_by("username")),
            list(Token.objects.filter(enabled=False).select_related("user")),
            list(AccessKey.objects.filter(enabled=False).select_related("user")),
        )

    def __bool__(self) -> bool:
        return bool(self.users or self.tokens or self.keys)

    @property
    def counts(self) -> dict[str, int]:
        return {"user": len(self.users), "token": len(self.tokens), "AWS key": len(self.keys)}


@transaction.atomic
def enable(users: Collection[str] = (), tokens: Collection[int] = (), keys: Collection[str] = ()) -> Accounts:
    """All of these or none, and nothing that is not named. One that is enabled already stays so."""
    named = Accounts(
        _each("user named", users, User.objects.in_bulk(users, field_name="username")),
        _each("token", tokens, Token.objects.select_related("user").in_bulk(tokens)),
        _each(
            "key", keys, AccessKey.objects.select_related("user").in_bulk(keys, field_name="access_key_id")
        ),
    )
    credentials: list[Token | AccessKey] = [*named.tokens, *named.keys]
    for one in credentials:
        if not one.user.is_active and one.user not in named.users:
            raise ValidationError(
                f"“{one.name}” belongs to {one.user}, who is disabled. Enable that user too."
            )
    # One by one, so that the signals tell every process.
    for user in named.users:
        user.is_active = True
        user.save(update_fields=["is_active"])
    for one in credentials:
        one.enabled = True
        one.save(update_fields=["enabled"])
    return named


def require_enabled(user: User) -> None:
    if not user.is_active:
        raise ValidationError(f"{user} is disabled. Enable that user first.")


def _each(noun: str, names: Iterable[K], found: Mapping[K, T]) -> list[T]:
    for name in names:
        if name not in found:
            raise ResourceNotFoundError(f"There is no {noun} {name}.")
    return list(found.values())
