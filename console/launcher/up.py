"""`ringside up`. Whatever can be refused is refused before anything is written."""

import asyncio
import os
import shlex
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from console.access.accounts.chosen_key import chosen_key
from console.common import region_names
from console.common.launching.errors import LaunchError
from console.common.space import min_free_bytes
from console.launcher.addresses import Addresses
from console.launcher.cluster import Cluster, Plan
from console.launcher.detaching import detach
from console.launcher.folder import DEFAULT_PATH, DataFolder, deal_nodes
from console.launcher.installation import find_postgres
from console.launcher.installing import offer_postgres
from console.launcher.postgres import written_by
from console.launcher.run import Run
from console.launcher.terminal import say

DEFAULT_NODES = 6


@dataclass(frozen=True)
class Lifetime:
    """By default a cluster runs in the foreground, until a signal or `ringside down`."""

    detached: bool = False
    until_stdin_closes: bool = False


def up(
    folder: DataFolder,
    *,
    host: str,
    port: int,
    api_port: int,
    nodes: int | None,
    any_key: bool,
    demo: bool,
    regions: Sequence[str],
    lifetime: Lifetime,
    fill: Callable[[], None],
) -> None:
    """`fill` is called once the cluster serves, and before it is said to be ready."""
    chosen_key()  # A bad setting is refused here.
    regions = _regions(folder, regions)
    addresses = Addresses.resolve(host, port, api_port)
    if any_key and not addresses.bound.is_loopback:
        raise LaunchError(f"--any-key lets anyone in, so it is refused on {host}, which is not loopback.")
    if folder.zones_by_node() is None and not lifetime.until_stdin_closes:
        offer_postgres()
    if not folder.path.is_dir():
        # A dry run, so that a refusal does not leave even an empty folder.
        _plan(folder, addresses, nodes, any_key=any_key, demo=demo)
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    let_go = detach(folder.logs / "launcher.log") if lifetime.detached else None
    with folder.locked():
        plan = replace(_plan(folder, addresses, nodes, any_key=any_key, demo=demo), regions=regions)
        folder.lay_out(plan.zones_by_node)
        with suppress(asyncio.CancelledError):
            asyncio.run(_run(plan, nodes, lifetime, fill, let_go))


def _regions(folder: DataFolder, asked: Sequence[str]) -> Sequence[str]:
    """A list cannot rename the home Region, as its tables would then be found under another name."""
    if not asked and (text := os.environ.get("RINGSIDE_REGIONS")):
        try:
            asked = region_names.parse(text)
        except ValueError as error:
            raise LaunchError(f"RINGSIDE_REGIONS is refused. {error}") from None
    home = os.environ.get("RINGSIDE_REGION") or folder.home_region()
    if asked and home not in (None, asked[0]):
        raise LaunchError(f"The home Region is {home}, so the list of Regions must begin with it.")
    return asked or [home or region_names.DEFAULT_HOME]


def _plan(folder: DataFolder, addresses: Addresses, nodes: int | None, *, any_key: bool, demo: bool) -> Plan:
    zones_by_node = folder.zones_by_node()
    if zones_by_node is None:
        zones_by_node = deal_nodes(nodes or DEFAULT_NODES)
    else:
        folder.require_owner()
        # The control database is made first. An empty one would hand out epochs and table ids again.
        if not folder.control.exists() and any((folder.nodes / name).exists() for name in zones_by_node):
            raise LaunchError(f"{folder.control} is missing, and the nodes cannot be used without it.")
        # What a killed launcher left behind may hold the ports.
        if abandoned := folder.recorded_run():
            abandoned.clear_up()
    addresses.require_free_ports()
    min_free_bytes()  # A bad setting is refused here, and not by each process.
    installation = find_postgres(written_by(folder.control))
    return Plan(folder, installation, addresses, zones_by_node, any_key=any_key, demo=demo)


async def _run(
    plan: Plan,
    nodes: int | None,
    lifetime: Lifetime,
    fill: Callable[[], None],
    let_go: Callable[[], None] | None,
) -> None:
    stop = _cancel_on_signals()
    if lifetime.until_stdin_closes:
        _at_end_of_input(stop)
    folder = plan.folder
    run = Run.draw(folder.path)
    cluster = Cluster(plan, run, stop)

    async def when_ready() -> None:
        await asyncio.to_thread(fill)
        say(_greeting(plan, cluster, nodes, lifetime))
        if let_go:
            let_go()

    with folder.recording(run, cluster.settings), run.guarded():
        try:
            await cluster.serve(when_ready)
        finally:
            await cluster.stop()


def _cancel_on_signals() -> Callable[[], None]:
    """The first signal begins an orderly stop, and a second cuts it short. The result only begins one."""
    task = asyncio.current_task()
    if task is None:
        raise RuntimeError("There is no task to cancel.")
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    for number in numbers:
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)

    def stop() -> None:
        if not task.cancelling():
            task.cancel()

    return stop


def _at_end_of_input(call: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()

    def wait() -> None:
        # Not sys.stdin, whose lock a waiting thread would still hold when Python exits.
        with suppress(OSError):
            while os.read(0, 4096):
                pass
        with suppress(RuntimeError):  # The loop has ended.
            loop.call_soon_threadsafe(call)

    threading.Thread(target=wait, daemon=True).start()


def _greeting(plan: Plan, cluster: Cluster, nodes_asked: int | None, lifetime: Lifetime) -> str:
    credentials, api_url = plan.folder.credentials(), cluster.settings["RINGSIDE_API_URL"]
    data = [] if plan.folder.path == Path(DEFAULT_PATH).resolve() else ["--data", str(plan.folder.path)]
    env_command, down_command = ([*_this_command(), name, *data] for name in ("env", "down"))
    count = len(plan.zones_by_node)
    sign_in = f"{credentials.username} / {credentials.password}  (unless you have changed it)"
    if not credentials.password:
        sign_in = "with your own username and password"
    lines = [
        f"Ringside is ready: {count} node{'s' * (count != 1)} on PostgreSQL {plan.installation.major}.",
        f"  Console   {plan.addresses.url}",
        f"  Sign in   {sign_in}",
        f"  DynamoDB  {api_url}" + ("  (any key is accepted)" if plan.any_key else ""),
        f'  Clients   eval "$({shlex.join(env_command)})"',
    ]
    if others := ", ".join(cluster.regions[1:]):
        lines.append(f"  Regions   {plan.regions[0]} (home), {others}  (each has its own tables and queues)")
    if not credentials.has_user:
        reset = f"RINGSIDE_DATA={shlex.quote(str(plan.folder.path))} {shlex.join(_this_command())} resetadmin"
        lines.append(
            f"The user {credentials.username} was deleted, so the token and key of `env` are refused. "
            f"Use your own, or run `{reset}` and start again."
        )
    if nodes_asked not in (None, count):
        lines.append("--nodes applies only to a new data folder. Add and remove nodes under Cluster > Nodes.")
    if not plan.addresses.bound.is_loopback:
        lines.append(
            "Other machines can connect, and plain HTTP hides neither passwords nor items from them."
        )
    ending = f"Stop it with `{shlex.join(down_command)}`." if lifetime.detached else "Press Ctrl-C to stop."
    return "\n".join([*lines, ending])


def _this_command() -> list[str]:
    program = sys.argv[0]
    if Path(program).name != "ringside":
        return (
            [sys.executable, "-m", "console"]
            if program.endswith("__main__.py")
            else [sys.executable, program]
        )
    on_path = shutil.which("ringside")
    return ["ringside" if on_path and Path(on_path).samefile(program) else program]
