import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from console.launcher import templates
from console.launcher.environment import process_environment
from console.launcher.installation import find_postgres
from console.launcher.new_servers import make_cluster, make_empty
from console.launcher.postgres import Server
from console.launcher.run import Run
from console.launcher.templates import KEPT, Template

TEMPLATE = Template("one.template")


@pytest.fixture(scope="module")
def installation():
    return find_postgres()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("RINGSIDE_POSTGRES_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "ringside" / "templates"


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    (folder / "base" / "empty").mkdir(parents=True)
    (folder / "base" / "rows").write_bytes(os.urandom(5000))
    (folder / "nothing").touch()
    (folder / "version").write_text("15\n")
    return folder


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_copy_is_exact_and_private(source, installation, cache, tmp_path):
    TEMPLATE.keep(source)
    TEMPLATE.load().unpack(copy := tmp_path / "copy", installation)
    assert contents(copy) == contents(source)
    assert {path.stat().st_mode & 0o077 for path in (cache, *cache.iterdir(), copy, *copy.rglob("*"))} == {0}
    owner = installation.account.uid if installation.account else os.geteuid()
    assert {path.stat().st_uid for path in (copy, *copy.rglob("*"))} == {owner}


def test_starts_that_race_see_a_whole_template(source, cache):
    def keep_and_load(_):
        TEMPLATE.keep(source)
        return len(TEMPLATE.load().data)

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(keep_and_load, range(20))) == {5003}
    assert list(cache.iterdir()) == [cache / TEMPLATE.name]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-1], lambda data: data[:3000] + bytes([data[3000] ^ 1]) + data[3001:]],
)
def test_a_damaged_template_is_missing(source, cache, damage):
    TEMPLATE.keep(source)
    (cache / TEMPLATE.name).write_bytes(damage((cache / TEMPLATE.name).read_bytes()))
    assert TEMPLATE.load() is None


@pytest.mark.parametrize("name", [".", TEMPLATE.name])
def test_what_others_can_write_is_not_used(source, cache, name):
    TEMPLATE.keep(source)
    (cache / name).chmod(0o777)
    assert TEMPLATE.load() is None


def test_nothing_is_made_in_the_home_of_another_user(source, cache, monkeypatch):
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    TEMPLATE.keep(source)
    assert not cache.parents[1].exists()


def test_a_cache_that_cannot_be_written_is_done_without(source, cache):
    cache.parents[1].touch()
    TEMPLATE.keep(source)
    assert TEMPLATE.load() is None


def test_a_server_that_is_gone_makes_no_template(tmp_path):
    TEMPLATE.keep(tmp_path / "wiped")
    assert TEMPLATE.load() is None


def test_those_used_longest_ago_make_way(source, cache):
    for number in range(KEPT):
        Template(f"{number}.template").keep(source)
        os.utime(cache / f"{number}.template", (number, number))
    (cache / "abandoned.draft").mkdir()
    os.utime(cache / "abandoned.draft", (0, 0))
    Template("0.template").load()
    TEMPLATE.keep(source)
    assert {path.name for path in cache.iterdir()} == {
        TEMPLATE.name,
        *(f"{n}.template" for n in range(KEPT) if n != 1),
    }


def test_another_migration_or_postgresql_has_another_template(installation, tmp_path, monkeypatch):
    monkeypatch.setattr(templates, "_CONSOLE", tmp_path)
    (folder := tmp_path / "app" / "migrations").mkdir(parents=True)
    (tmp_path / "postgres").touch()
    seen = set()
    for text in ("one", "two", "two"):
        (folder / "0001_initial.py").write_text(text)
        seen.add(Template.of_control_database(installation))
    seen.add(Template.of_control_database(replace(installation, folder=tmp_path)))
    assert len(seen) == 3


def test_the_first_server_is_the_template_of_the_next(installation, tmp_path):
    first, second = tmp_path / "n1", tmp_path / "n2"
    for folder in (first, second):
        asyncio.run(make_empty(installation, [folder]))
    # Two runs of initdb would differ in this file.
    assert (first / "global/pg_control").read_bytes() == (second / "global/pg_control").read_bytes()
    assert contents(first) == contents(second)
    for folder in (first, second):
        shutil.rmtree(folder)


@pytest.mark.long
def test_only_the_first_control_database_is_migrated(installation, tmp_path):
    logs, copies = [], []
    for name in ("first", "second"):
        (data := tmp_path / name).mkdir()
        run, log = Run.draw(data), data / "start.log"
        log.touch()
        control = Server(installation, data / "control", run.socket_folder / "control", run.tag, {})
        with run.guarded():
            asyncio.run(make_cluster(control, [], log, process_environment({})))
        logs.append(log.read_text())
        copies.append(contents(control.folder))
        shutil.rmtree(control.folder)
    assert ["Applying accounts.0001" in log for log in logs] == [True, False]
    assert copies[0] == copies[1]
