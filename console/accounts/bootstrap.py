"""The launcher's user, and the token and key that `ringside env` prints."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from console.accounts.models import AccessKey
from console.accounts.tokens import register_token, user_for_token
from console.launcher.credentials import Credentials


@transaction.atomic
def ensure_first_user(held: Credentials) -> Credentials:
    """Credentials that work: those `held`, with new ones in place of any that were revoked.

    A changed password or role stays as it is.
    """
    # The last admin cannot be removed, so only a new cluster has no users.
    fresh = Credentials.draw() if User.objects.exists() else held
    user = User.objects.filter(username=held.username).first()
    if user is None:
        held = replace(held, password=fresh.password)
        user = User.objects.create_superuser(held.username, password=held.password)
    if user_for_token(held.token) is None:
        held = replace(held, token=fresh.token)
        register_token(user, held.token)
    if not AccessKey.objects.filter(access_key_id=held.access_key_id).exists():
        held = replace(held, access_key_id=fresh.access_key_id, secret_access_key=fresh.secret_access_key)
        AccessKey.objects.create(user=user, access_key_id=held.access_key_id, secret=held.secret_access_key)
    return held
