"""A stored data folder of each format.

PostgreSQL's files are large and tied to its version. So a sample has the folder's own files, and a dump of
each server's database in place of its files.
"""

import shutil
import signal
import subprocess
import tarfile
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from console.launcher.folder import DataFolder
from console.launcher.installation import find_postgres
from console.launcher.postgres import Server, initialize
from console.launcher.run import Run
from tests.support.waiting import wait_for

OWN_FILES = ("ringside.json", "credentials.json", "faults.json", "healed")


def path_of(version):
    return Path(__file__).with_name(f"format-{version}.tar.xz")


def save(folder, version):
    """Store a stopped cluster."""
    contents = {name: (folder.path / name).read_bytes() for name in OWN_FILES}
    for name, path in _servers(folder).items():
        with _running(path) as url:
            contents[f"{name}.sql"] = _run("pg_dump", "--no-owner", url)
    with tarfile.open(path_of(version), "w:xz") as sample:
        for name, content in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            sample.addfile(member, BytesIO(content))


def unpack(version, path):
    """Write the folder's own files. Returns the folder, and the dumps by server."""
    with tarfile.open(path_of(version)) as sample:
        contents = {member.name: sample.extractfile(member).read() for member in sample}
    path.mkdir(mode=0o700)
    for name in OWN_FILES:
        (path / name).write_bytes(contents.pop(name))
    return DataFolder(path), {name.removesuffix(".sql"): dump for name, dump in contents.items()}


def load(dump, url):
    _run("psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", url, input=dump)


def rebuild(version, path):
    """Make the whole folder, on this machine's PostgreSQL."""
    folder, dumps = unpack(version, path)
    folder.nodes.mkdir()
    servers = _servers(folder)
    initialize(find_postgres(), list(servers.values()), durable=False)
    for name, server in servers.items():
        with _running(server) as url:
            load(dumps[name], url)


def _servers(folder):
    return {"control": folder.control} | {name: folder.nodes / name for name in folder.zones_by_node()}


@contextmanager
def _running(path):
    run = Run.draw(path)
    server = Server(find_postgres(), path, run.socket_folder / "alone", f"{run.tag}/alone", {})
    with run.guarded(), server.start(subprocess.DEVNULL) as postmaster:
        try:
            wait_for(lambda: server.is_ready(postmaster.pid), 120)
            yield server.url()
        finally:
            postmaster.send_signal(signal.SIGINT)


def _run(program, *arguments, **options):
    found = shutil.which(program, path=find_postgres().folder) or program
    return subprocess.run([found, *arguments], check=True, stdout=subprocess.PIPE, **options).stdout
