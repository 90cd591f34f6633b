"""Which cluster a pytest process uses, and which sandbox on it."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pytest_ringside import throwaway
from pytest_ringside.cluster import Cluster
from pytest_ringside.errors import RestError, RingsideError
from pytest_ringside.regions import lack
from pytest_ringside.rest import Rest


@dataclass(frozen=True)
class Wish:
    folder: Path
    """Where pytest was started."""
    nodes: int | None
    data: str | None
    attach: bool
    worker: str | None
    resets: bool
    regions: str | None = None

    @classmethod
    def of(cls, options: Namespace, folder: Path, worker: str | None, *, resets: bool) -> Self:
        nodes, data, attach = options.ringside_nodes, options.ringside_data, options.ringside_attach
        if (nodes is not None) + (data is not None) + attach > 1:
            raise RingsideError("Give only one of --ringside-nodes, --ringside-data and --ringside-attach.")
        return cls(folder, nodes, data, attach, worker, resets, options.ringside_regions)


@contextmanager
def chosen(wish: Wish, host: Callable[[], Path]) -> Iterator[Cluster]:
    """`host` gives the folder for a throwaway cluster."""
    named = None
    if wish.attach:
        named = Cluster.from_environment()
    elif wish.data is not None:
        named = Cluster.in_folder(wish.folder / wish.data)
    elif wish.nodes is None and (running := _running(wish.folder)):
        rest, data = running
    else:
        nodes = throwaway.DEFAULT_NODES if wish.nodes is None else wish.nodes
        named = Cluster.in_folder(throwaway.started(host(), nodes, wish.regions))
        named.is_private = True
    if named:
        rest, data = named.inside, named.data
    if wish.regions:
        wanted = [name.strip() for name in wish.regions.split(",")]
        if reason := lack(wanted, rest.call("GET", "regions/")["results"]):
            raise RingsideError(reason)

    if (given := own_sandbox(rest)) is not None:
        # As under `ringside run`. An xdist worker has been given a copy by now.
        cluster = Cluster((named or Cluster.from_environment()).variables, sandbox_id=given)
        cluster.is_private = True
        yield cluster
    elif named and wish.worker is None and not wish.resets:
        yield named
    else:
        made = rest.call("POST", "sandboxes/", {"name": f"pytest {wish.worker or ''}".strip()})
        try:
            cluster = Cluster(made["env"], data, sandbox_id=made["id"], cluster_token=rest.token)
            cluster.is_private = True
            yield cluster
        finally:
            rest.find("DELETE", f"sandboxes/{made['id']}/")


def _running(folder: Path) -> tuple[Rest, Path | None] | None:
    """The cluster that the variables name, or else the data folder's. Both outlive a cluster that stops."""
    data = folder / Path(os.environ.get("RINGSIDE_DATA") or ".ringside").expanduser()
    candidates: list[tuple[Rest, Path | None]] = []
    with suppress(RingsideError, PermissionError):
        if (data / "run.json").exists():
            candidates.append((Cluster.in_folder(data).inside, data))
    if (url := os.environ.get("RINGSIDE_URL")) and (token := os.environ.get("RINGSIDE_TOKEN")):
        is_same = any(rest.url == url for rest, _ in candidates)
        candidates.insert(0, (Rest(url, token), data if is_same else None))
    for rest, where in candidates:
        with suppress(RestError):
            rest.call("GET", "sandboxes/")
            return rest, where
    return None


def own_sandbox(rest: Rest) -> int | None:
    """The sandbox that a token is confined to. It sees that one alone, and no nodes."""
    try:
        rest.call("GET", "nodes/")
    except RestError as error:
        if error.status != 403:
            raise
        (sandbox,) = rest.each("sandboxes/")
        return int(sandbox["id"])
    return None
