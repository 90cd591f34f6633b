"""RINGSIDE_AWS_KEY: an AWS key that is known before the cluster starts, as a compose file needs."""

import os
import re
from dataclasses import dataclass

from console.access.accounts.credentials import SANDBOX_PREFIX
from console.common.launching.errors import LaunchError

SETTING = "RINGSIDE_AWS_KEY"


@dataclass(frozen=True, repr=False)
class ChosenKey:
    access_key_id: str
    secret: str


def chosen_key() -> ChosenKey | None:
    if not (setting := os.environ.get(SETTING)):
        return None
    # No part of it is quoted in the error, as either may be the secret.
    if not (parts := re.fullmatch(r"([A-Za-z0-9_.-]{1,128}):([!-~]{1,128})", setting)):
        raise LaunchError(
            f"{SETTING} must be ID:SECRET, each of 1 to 128 characters. The ID may have letters, digits, "
            "dots, hyphens and underscores, and the secret any ASCII but spaces."
        )
    if parts[1].startswith(SANDBOX_PREFIX):
        raise LaunchError(
            f"The ID in {SETTING} may not start with {SANDBOX_PREFIX}, as those of sandboxes do."
        )
    return ChosenKey(*parts.groups())
