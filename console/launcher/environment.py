"""The variables that the launcher hands to the Procfile's processes, and to clients."""

import os
import shlex
from pathlib import Path

from console.access.accounts.chosen_key import ChosenKey, chosen_key
from console.access.accounts.credentials import Credentials
from console.common.client_variables import client_variables
from console.launcher.addresses import Addresses
from console.launcher.run import Run

_PACKAGES = Path(__file__).parents[2]

# What is left of a real AWS session. Clients would send its token along with our key, or stop at its expiry.
_SESSION_VARIABLES = ("AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_CREDENTIAL_EXPIRATION")
FOREIGN_VARIABLES = (*_SESSION_VARIABLES, "AWS_PROFILE", "AWS_DEFAULT_PROFILE")
"""Some SDKs prefer a profile to our key. An empty name is an error to others, so those must be unset."""


def cluster_settings(
    run: Run, addresses: Addresses, credentials: Credentials, *, control_url: str, any_key: bool, home: str
) -> dict[str, str]:
    defaults = {
        "RINGSIDE_ALLOWED_HOSTS": ",".join(addresses.allowed_hosts),
        "RINGSIDE_API_URL": addresses.api_url,
        "RINGSIDE_SECRET_KEY": credentials.secret_key,
    }
    return {
        **{name: os.environ.get(name) or default for name, default in defaults.items()},
        "RINGSIDE_ANY_KEY": "1" if any_key else "0",
        "RINGSIDE_API_PORT": str(addresses.api_port),
        "RINGSIDE_CONTROL_URL": control_url,
        "RINGSIDE_DATA": run.data_folder,
        "RINGSIDE_HOST": str(addresses.bound),
        "RINGSIDE_LAUNCHER_SOCKET": str(run.launcher_socket),
        "RINGSIDE_PORT": str(addresses.port),
        "RINGSIDE_REGION": home,
    }


def process_environment(settings: dict[str, str]) -> dict[str, str]:
    # libpq would fill the gaps in our URLs from PGHOSTADDR, PGOPTIONS and the like.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    environment = {
        **inherited,
        **settings,
        "AWS_EC2_METADATA_DISABLED": "true",
        "RINGSIDE_TLS": "0",
        "DJANGO_SETTINGS_MODULE": "console.settings",
        # The processes work in the data folder, where nothing is to be imported from.
        "PYTHONSAFEPATH": "1",
        "PYTHONUNBUFFERED": "1",
    }
    if (_PACKAGES / "manage.py").exists():
        # A checkout need not be installed.
        paths = [str(_PACKAGES), inherited.get("PYTHONPATH", "")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return environment


def client_exports(settings: dict[str, str], credentials: Credentials, *, url: str) -> str:
    key = chosen_key() or ChosenKey(credentials.access_key_id, credentials.secret_access_key)
    variables = client_variables(
        api_url=settings["RINGSIDE_API_URL"],
        url=url,
        region=settings["RINGSIDE_REGION"],
        access_key_id=key.access_key_id,
        secret=key.secret,
        token=credentials.token,
    )
    exports = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
    return "".join([*exports, *(f"export {name}=\n" for name in _SESSION_VARIABLES)])
