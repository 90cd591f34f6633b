from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from console.common.notifications import Topic, notify
from console.common.sandboxed import Sandboxed


class AccessKey(Sandboxed):
    """An AWS key pair for the DynamoDB endpoint."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="access_keys")
    access_key_id = models.CharField(max_length=128, unique=True)
    # Not hashed: checking a signature takes the secret itself.
    secret = models.CharField(max_length=128)
    name = models.CharField(max_length=80, default="ringside env")
    read_only = models.BooleanField(default=False)
    tables = models.JSONField(null=True, help_text="The names that it is limited to. Null for no limit.")
    enabled = models.BooleanField(default=True, db_default=True)
    # It was made for RINGSIDE_AWS_KEY. A name cannot tell that, as a user may give a key any name.
    is_chosen = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.name}, a key of {self.user}"


class Token(Sandboxed):
    """A bearer token for the REST API and the websocket. Only its digest is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80, default="ringside env")
    digest = models.CharField(max_length=64, unique=True)
    enabled = models.BooleanField(default=True, db_default=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.name}, a token of {self.user}"


class SignInAttempt(models.Model):
    """A password check that has not succeeded. These rows are the rate limit that all processes share."""

    # A digest, because people type passwords into the wrong field.
    username_digest = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)


# Signals, and not save() and delete(), so that cascades and QuerySet.delete() are announced too.
@receiver([post_save, post_delete], sender=AccessKey)
def _announce_keys(instance: AccessKey, **_: Any) -> None:
    notify(Topic.KEYS, instance.access_key_id)


@receiver(post_save, sender=settings.AUTH_USER_MODEL)
def _announce_user(update_fields: frozenset[str] | None, **_: Any) -> None:
    """A key may do no more than its owner, and a new password ends sessions."""
    if update_fields != frozenset({"last_login"}):
        notify(Topic.KEYS)
        notify(Topic.ACCESS)


@receiver(post_delete, sender=Token)
@receiver(post_delete, sender=settings.AUTH_USER_MODEL)
@receiver(post_delete, sender="sessions.Session")
def _announce_revocation(**_: Any) -> None:
    notify(Topic.ACCESS)
