"""What the set-up would install. The package managers here are scripts that only record their arguments."""

import io
import os

import pytest

from console.common.launching.errors import LaunchError
from console.launcher import installing
from scripts import set_up


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Make a machine that has only the given programs, and return the file in which they record calls."""
    calls = tmp_path / "calls"
    calls.touch()
    (tmp_path / "sh").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("RINGSIDE_POSTGRES_BIN", "RINGSIDE_POSTGRES_USER"):
        monkeypatch.delenv(name, raising=False)

    def find_postgres():
        if not calls.read_text():
            raise LaunchError("None yet.")

    monkeypatch.setattr(installing, "find_postgres", find_postgres)

    def equip(*programs, uid):
        monkeypatch.setattr(os, "geteuid", lambda: uid)
        for program in programs:
            (tmp_path / program).write_text(f"#!/bin/sh\necho {program} \"$@\" >> '{calls}'\n")
            (tmp_path / program).chmod(0o755)
        return calls

    return equip


def test_conda_forge_comes_first_and_lands_outside_roots_home(machine, capsys):
    calls = machine("micromamba", "apt-get", uid=0)
    set_up.ensure_postgres()
    (call,) = calls.read_text().splitlines()
    assert call.startswith("micromamba create")
    assert "--prefix /opt/ringside/postgresql --override-channels --channel conda-forge" in call
    assert "Installing conda-forge's build" in capsys.readouterr().out


def test_else_the_systems_package(machine, capsys):
    calls = machine("apt-get", uid=0)
    set_up.ensure_postgres()
    assert calls.read_text().splitlines()[-1] == "apt-get install -y --no-install-recommends postgresql"
    assert "Installing the system's package" in capsys.readouterr().out


def test_without_the_right_to_install_the_command_is_printed(machine):
    calls = machine("dnf", uid=1000)
    with pytest.raises(LaunchError, match="sudo sh -c 'dnf install -y postgresql-server'"):
        set_up.ensure_postgres()
    assert calls.read_text() == ""


def test_nothing_is_installed_twice(machine):
    calls = machine("micromamba", uid=0)
    set_up.ensure_postgres()
    set_up.ensure_postgres()
    assert len(calls.read_text().splitlines()) == 1


@pytest.mark.parametrize(("purpose", "npm_calls"), [("run", 0), ("test", 1)])
def test_only_the_tests_need_node_and_biome_is_installed_once(
    machine, monkeypatch, tmp_path, purpose, npm_calls
):
    calls = machine("micromamba", "npm", "chromium", uid=0)
    monkeypatch.setattr(set_up, "BIOME_PREFIX", tmp_path / "biome")
    for step in ("ensure_venv", "ensure_packages", "ensure_bytecode"):
        monkeypatch.setattr(set_up, step, lambda *_: None)
    set_up.main(purpose)
    set_up.main(purpose)
    installs = [call for call in calls.read_text().splitlines() if call.startswith("npm install")]
    assert [call.split()[-1] for call in installs] == [f"@biomejs/biome@{set_up.BIOME_VERSION}"] * npm_calls


@pytest.mark.parametrize(("at_terminal", "answer"), [(True, "\n"), (True, ""), (False, "y\n")])
def test_the_command_installs_only_after_a_yes_at_a_terminal(machine, monkeypatch, at_terminal, answer):
    calls = machine("micromamba", uid=0)
    monkeypatch.setattr(os, "isatty", lambda _: at_terminal)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    with pytest.raises(LaunchError, match="None yet"):
        installing.offer_postgres()
    assert calls.read_text() == ""

    monkeypatch.setattr(os, "isatty", lambda _: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    installing.offer_postgres()
    assert calls.read_text().startswith("micromamba create")
