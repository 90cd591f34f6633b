"""The demo's boto3 client. It is an ordinary client of the wire endpoint, signatures included."""

import os
from typing import Any

from django.conf import settings

from console.access.accounts.keyring import own_key

CONNECTIONS = 16


def access_key() -> tuple[str, str]:
    """The id and secret of the cluster's own key."""
    key = own_key()
    return key.id, key.secret


def connect(key: tuple[str, str], application: str, *, attempts: int, region: str = "") -> Any:
    # boto3 is slow to load, and most processes that import this module never connect.
    import boto3
    import botocore.session
    from botocore.config import Config

    # Each of botocore's settings is cut off from the environment and from ~/.aws, and keeps its default.
    variables = botocore.session.Session.SESSION_VARIABLES
    isolated = {name: (None, None, default, None) for name, (_, _, default, _) in variables.items()}
    isolated["config_file"] = isolated["credentials_file"] = (None, None, os.devnull, None)
    session = boto3.Session(
        aws_access_key_id=key[0],
        aws_secret_access_key=key[1],
        region_name=region or settings.RINGSIDE_REGION,
        botocore_session=botocore.session.Session(session_vars=isolated),
    )
    config = Config(
        user_agent_appid=application,
        proxies={},
        connect_timeout=2,
        read_timeout=15,
        retries={"mode": "standard", "total_max_attempts": attempts},
        max_pool_connections=CONNECTIONS,
    )
    return session.client("dynamodb", endpoint_url=settings.RINGSIDE_API_URL, config=config)
