"""What `ringside up` needs of this machine, and what its launcher knows. This needs no Django."""

import shutil
from collections.abc import Iterator

from console.commands.doctor.findings import Finding, ok, problem, warning
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import LauncherUnavailableError, ask
from console.common.space import shortage
from console.launcher.folder import DataFolder
from console.launcher.installation import find_postgres
from console.launcher.postgres import written_by


def examine(folder: DataFolder) -> Iterator[Finding]:
    try:
        nodes = folder.zones_by_node()
        yield _postgres(folder)
        yield _disk(folder)
        if nodes is None:
            yield warning("data folder", f"There is no cluster in {folder.path} yet. Run `ringside up`.")
        else:
            yield ok("data folder", f"{folder.path}")
            yield from _launcher(folder)
    except LaunchError as error:
        yield problem("data folder", str(error))


def _postgres(folder: DataFolder) -> Finding:
    try:
        found = find_postgres(written_by(folder.control))
    except LaunchError as error:
        return problem("PostgreSQL", str(error))
    return ok("PostgreSQL", f"Version {found.major}, in {found.folder}")


def _disk(folder: DataFolder) -> Finding:
    place = next(path for path in (folder.path, *folder.path.parents) if path.exists())
    if full := shortage(place):
        return problem("disk", full)
    return ok("disk", f"{shutil.disk_usage(place).free / 2**30:.1f} GB free")


def _launcher(folder: DataFolder) -> Iterator[Finding]:
    run = folder.recorded_run()
    try:
        processes = ask(run.launcher_socket, "status")["processes"] if run else None
    except LauncherUnavailableError:
        processes = None
    if processes is None:
        yield problem("launcher", "It is not running. Run `ringside up`.")
        return
    yield ok("launcher", f"It keeps {len(processes)} processes")
    for process in processes:
        name, state, log = process["name"], process["state"], folder.logs / f"{process['name']}.log"
        if state in ("crashed", "frozen"):
            yield warning(name, f"It is {state} by a fault. `ringside heal` ends that.")
        elif state != "running":
            yield problem(name, f"It is {state}. See {log}.")
        elif process["deaths"]:
            yield warning(
                name, f"It runs, but has ended by itself. Restarts: {process['deaths']}. See {log}."
            )
