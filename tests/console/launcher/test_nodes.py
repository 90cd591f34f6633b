import asyncio
import shutil
import signal
import time

import psycopg
import pytest

from console.common.launching.errors import LaunchError
from console.common.launching.protocol import ProcessFault
from console.launcher.faults import ProcessFaults
from console.launcher.folder import DataFolder
from console.launcher.installation import find_postgres
from console.launcher.nodes import Nodes
from console.launcher.postgres import Server
from console.launcher.run import Run
from tests.support.waiting import wait_for


@pytest.fixture
def folder(tmp_path):
    folder = DataFolder(tmp_path)
    folder.lay_out({"n1": "a"})
    return folder


@pytest.fixture
async def launch(folder):
    """Each call stands for one more launcher on the same folder. It starts only nodes that are added."""
    installation, run, launched = find_postgres(), Run.draw(folder.path), []

    def server(name):
        return Server(installation, folder.nodes / name, run.socket_folder / name, f"{run.tag}/{name}", {})

    def launch():
        nodes = Nodes(folder, server)
        launched.append((nodes, asyncio.create_task(nodes.watch_disks())))
        return nodes

    with run.guarded():
        yield launch
        for nodes, watch in launched:
            watch.cancel()
            for service in nodes.services.values():
                await service.stop(signal.SIGQUIT, grace_s=30)
                service.close()


def mark(url):
    """Fails on a server that has been marked before."""
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE mark ()")


async def test_a_node_comes_back_empty_and_its_name_is_never_given_again(launch, folder):
    nodes = launch()
    url = await nodes.add("n2", "b")
    mark(url)
    assert folder.zones_by_node() == {"n1": "a", "n2": "b"}

    faults = ProcessFaults(folder.faults, nodes.services)
    await faults.begin(ProcessFault(1, "wipe", "n2", time.time() + 600))
    await faults.begin(ProcessFault(2, "crash", "n2", time.time() + 600))
    assert (nodes.services["n2"].pid, list(folder.nodes.iterdir())) == (None, [])
    faults.end(2)
    assert nodes.services["n2"].held_down
    faults.end(1)
    await asyncio.to_thread(wait_for, lambda: nodes.is_ready("n2"), 90)
    mark(url)

    shutil.rmtree(folder.nodes / "n2")
    await asyncio.to_thread(wait_for, lambda: nodes.is_ready("n2"), 90)
    mark(url)

    await nodes.renew("n2")
    mark(url)

    await nodes.remove("n2")
    assert list(folder.nodes.iterdir()) == []
    with pytest.raises(psycopg.OperationalError):
        mark(url)
    with pytest.raises(LaunchError, match="not a free name"):
        await launch().add("n2", "b")


async def test_the_next_launcher_finishes_a_removal(launch, folder):
    for name in ("n1", "n1.erased-00", "n10"):
        (folder.nodes / name).mkdir()
    folder.record_nodes({}, removed=["n1"])
    assert launch().services == {}
    await asyncio.to_thread(wait_for, lambda: list(folder.nodes.iterdir()) == [folder.nodes / "n10"])


def test_a_damaged_manifest_names_nothing_to_delete(folder):
    folder.record_nodes({"n1": "a"}, removed=["../control"])
    with pytest.raises(LaunchError, match="damaged"):
        folder.removed_nodes()
