"""A command's environment: a sandbox's variables, and none that could lead an AWS client anywhere else."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

# Beginnings of names. Other AWS_ variables, such as AWS_MAX_ATTEMPTS or a program's own, stay.
_FOREIGN = (
    "AMAZON_ACCESS_KEY",
    "AMAZON_SECRET_",
    "AMAZON_SESSION_TOKEN",
    "AWS_ACCESS_KEY",
    "AWS_ACCOUNT_ID",
    "AWS_BEARER_TOKEN",
    "AWS_CONTAINER_",
    "AWS_CREDENTIAL_",
    "AWS_DEFAULT_PROFILE",
    "AWS_EC2_METADATA_",
    "AWS_ENABLE_ENDPOINT_DISCOVERY",
    "AWS_ENDPOINT_",
    "AWS_PROFILE",
    "AWS_ROLE_",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SECRET_KEY",
    "AWS_SECURITY_TOKEN",
    "AWS_SESSION_",
    "AWS_SSO_",
    "AWS_USE_DUALSTACK_ENDPOINT",
    "AWS_USE_FIPS_ENDPOINT",
    "AWS_WEB_IDENTITY_",
    "RINGSIDE_ADMIN_",
    "RINGSIDE_AWS_KEY",
)
# Unset, each of these would mean a file in the home folder.
_FILES = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CREDENTIAL_PROFILES_FILE", "BOTO_CONFIG")


def confined(inherited: Mapping[str, str], sandbox: Mapping[str, str]) -> dict[str, str]:
    endpoint = sandbox["AWS_ENDPOINT_URL_DYNAMODB"]
    return {
        **{name: value for name, value in inherited.items() if not name.startswith(_FOREIGN)},
        **dict.fromkeys(_FILES, os.devnull),
        **_past_proxies(inherited, urlsplit(endpoint).hostname or ""),
        # Calls to other services, such as S3, come here too, and are refused.
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
        **sandbox,
    }


def _past_proxies(inherited: Mapping[str, str], host: str) -> dict[str, str]:
    """Ringside's own commands use no proxy either."""
    direct = inherited.get("no_proxy") or inherited.get("NO_PROXY") or ""
    if direct == "*" or not any(name.lower() in ("http_proxy", "all_proxy") for name in inherited):
        return {}
    return dict.fromkeys(("no_proxy", "NO_PROXY"), f"{direct},{host}".lstrip(","))
