"""`ringside up`. Whatever can be refused is refused before anything is written."""

import asyncio
import shlex
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

from console.common.launching.errors import LaunchError
from console.common.space import min_free_bytes
from console.launcher.addresses import Addresses
from console.launcher.cluster import Cluster, Plan
from console.launcher.folder import DEFAULT_PATH, DataFolder, deal_nodes
from console.launcher.installation import find_postgres
from console.launcher.postgres import add_page_checksums, initialize_on_thread, written_by
from console.launcher.run import Run
from console.launcher.terminal import say

DEFAULT_NODES = 6


def up(
    folder: DataFolder, *, host: str, port: int, api_port: int, nodes: int | None, any_key: bool, demo: bool
) -> None:
    addresses = Addresses.resolve(host, port, api_port)
    if any_key and not addresses.bound.is_loopback:
        raise LaunchError(f"--any-key lets anyone in, so it is refused on {host}, which is not loopback.")
    if not folder.path.is_dir():
        # A dry run, so that a refusal does not leave even an empty folder.
        _plan(folder, addresses, nodes, any_key=any_key, demo=demo)
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with folder.locked():
        plan = _plan(folder, addresses, nodes, any_key=any_key, demo=demo)
        folder.lay_out(plan.zones_by_node)
        with suppress(asyncio.CancelledError):
            asyncio.run(_run(plan, nodes))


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


async def _run(plan: Plan, nodes: int | None) -> None:
    _cancel_on_signals()
    folder = plan.folder
    servers = [folder.control, *(folder.nodes / name for name in plan.zones_by_node)]
    await asyncio.gather(*(add_page_checksums(plan.installation, path) for path in servers if path.exists()))
    if missing := [path for path in servers if not path.exists()]:
        await initialize_on_thread(plan.installation, missing)
    run = Run.draw(folder.path)
    cluster = Cluster(plan, run)
    with folder.recording(run, cluster.settings), run.guarded():
        try:
            await cluster.serve(lambda: say(_greeting(plan, cluster.settings["RINGSIDE_API_URL"], nodes)))
        finally:
            await cluster.stop()


def _cancel_on_signals() -> None:
    """The first signal begins an orderly stop, and a second cuts it short."""
    task = asyncio.current_task()
    if task is None:
        raise RuntimeError("There is no task to cancel.")
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    for number in numbers:
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)


def _greeting(plan: Plan, api_url: str, nodes_asked: int | None) -> str:
    credentials = plan.folder.credentials()
    env_command = [*_this_command(), "env"]
    if plan.folder.path != Path(DEFAULT_PATH).resolve():
        env_command += ["--data", str(plan.folder.path)]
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
    return "\n".join([*lines, "Press Ctrl-C to stop."])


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
