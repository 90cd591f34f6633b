"""The launcher's user, and the token and key that `ringside env` prints."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from console.access.accounts.credentials import Credentials
from console.access.accounts.models import AccessKey
from console.access.accounts.tokens import register_token, user_for_token


@transaction.atomic
def ensure_first_user(held: Credentials) -> Credentials:
    """Those `held`, with new ones in place of any that were revoked.

    A changed password or role stays as it is. A user who was deleted stays away, and gets no new ones.
    """
    # The last admin cannot be removed, so only a new cluster has no users.
    is_new = not User.objects.exists()
    fresh = held if is_new and held.password else Credentials.draw()
    if is_new:
        held = replace(held, password=fresh.password)
        User.objects.create_superuser(held.username, password=held.password)
    user = User.objects.filter(username=held.username, is_active=True).first()
    if user is None:
        return replace(held, password="", has_user=False)
    held = replace(held, has_user=True)
    if user_for_token(held.token) is None:
        held = replace(held, token=fresh.token)
        register_token(user, held.token)
    if not AccessKey.objects.filter(access_key_id=held.access_key_id, enabled=True).exists():
        held = replace(held, access_key_id=fresh.access_key_id, secret_access_key=fresh.secret_access_key)
        AccessKey.objects.create(user=user, access_key_id=held.access_key_id, secret=held.secret_access_key)
    return held
