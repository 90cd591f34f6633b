"""The cluster that a command runs on, and its sandbox there."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass

from console.access.accounts.credentials import SANDBOX_PREFIX
from console.commands.client import RestClient, RestError
from console.commands.loading import Source, load
from console.commands.running.throwaway import throwaway
from console.commands.terminal import show, tell
from console.common import waiting
from console.common.client_variables import client_variables
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import LauncherUnavailableError, ask
from console.launcher.folder import DataFolder
from pytest_ringside import errors
from pytest_ringside.background import heartbeat
from pytest_ringside.regions import lack

_START_TIMEOUT_S = 180


@dataclass(frozen=True, repr=False)
class Sandbox:
    id: int
    variables: Mapping[str, str]
    is_on_throwaway: bool = False

    @property
    def client(self) -> RestClient:
        return RestClient(self.variables["RINGSIDE_URL"], self.variables["RINGSIDE_TOKEN"])


@contextmanager
def some_cluster(data: str | None, regions: Sequence[str] = ()) -> Iterator[tuple[RestClient, bool]]:
    """That of the variables, else that of the data folder if it runs, else a throwaway one (with True)."""
    if (data is None and os.environ.get("RINGSIDE_URL")) or _is_running(DataFolder(data)):
        client = RestClient.from_environment(data)
        if regions and (reason := lack(regions, client.call("GET", "regions/")["results"])):
            raise LaunchError(reason)
        yield client, False
        return
    show("Starting a throwaway cluster. `ringside up --detach` saves this wait.")
    with throwaway(regions) as folder:
        show("")
        yield RestClient.from_environment(str(folder.path)), True


@contextmanager
def new_sandbox(
    cluster: RestClient, name: str, sources: Sequence[Source], stale_ms: int = 0, idle_s: int | None = None
) -> Iterator[Sandbox]:
    """Deleted afterwards. Inside a sandbox it is that one, and it stays.

    With `idle_s`, it lasts for as long as this process does, and expires that long after a kill.
    """
    if (enclosing := cluster.own_sandbox()) is None:
        made = cluster.call("POST", "sandboxes/", {"name": name} | ({"idle_s": idle_s} if idle_s else {}))
        sandbox = Sandbox(made["id"], made["env"])
    elif stale_ms:
        raise LaunchError(
            f"--stale would change sandbox {enclosing} for others too. Give it to the outer run."
        )
    else:
        sandbox = _from_environment(enclosing)
    is_left = enclosing is not None
    try:
        with heartbeat(sandbox.client.own_sandbox) if idle_s else nullcontext():
            load(sandbox.client, sources)
            # Only now, as reads go back no further than this, and so see what was loaded.
            if stale_ms:
                cluster.call("PATCH", f"sandboxes/{sandbox.id}/", {"stale_ms": stale_ms})
            yield sandbox
    except errors.RestError as error:
        # Asking a cluster that does not answer would only be another long wait.
        is_left |= bool(idle_s and not error.status)
        raise
    finally:
        if not is_left:
            _delete(cluster, sandbox)


def _is_running(folder: DataFolder) -> bool:
    """Waits for one that is starting."""
    if run := folder.recorded_run():
        with suppress(LauncherUnavailableError):
            if not waiting.until(
                lambda: ask(run.launcher_socket, "status")["ready"], _START_TIMEOUT_S, every_s=0.1
            ):
                raise LaunchError(f"The cluster in {folder.path} is still starting. See `ringside status`.")
            return True
    return False


def _from_environment(sandbox_id: int) -> Sandbox:
    names = client_variables(api_url="", url="", region="", access_key_id="", secret="", token="")
    variables = {name: os.environ.get(name, "") for name in names}
    for name in names:
        if name.startswith("AWS_ENDPOINT_URL_"):
            variables[name] = variables[name] or variables["AWS_ENDPOINT_URL_DYNAMODB"]
    # Any other key may be a real one.
    if not (all(variables.values()) and variables["AWS_ACCESS_KEY_ID"].startswith(SANDBOX_PREFIX)):
        raise LaunchError(
            f"RINGSIDE_TOKEN is that of sandbox {sandbox_id}, and cannot make an empty one. "
            "Set that sandbox's AWS variables too, or use the cluster's token."
        )
    tell(f"Already in sandbox {sandbox_id}, so the command runs there.")
    return Sandbox(sandbox_id, variables)


def _delete(cluster: RestClient, sandbox: Sandbox) -> None:
    try:
        cluster.call("DELETE", f"sandboxes/{sandbox.id}/")
    except RestError as error:
        # The command's own status matters more.
        if error.status != 404:
            tell(f"Sandbox {sandbox.id} was not deleted. {error}")
