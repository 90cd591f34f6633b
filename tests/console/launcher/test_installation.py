import os
import tempfile
from pathlib import Path

import pytest

from console.common.launching.errors import LaunchError
from console.launcher import installation
from console.launcher.installation import find_postgres


@pytest.fixture
def on_path(monkeypatch):
    """Put programs that only report a version on an otherwise empty PATH."""
    monkeypatch.delenv("RINGSIDE_POSTGRES_BIN", raising=False)
    monkeypatch.setattr(installation, "_USUAL_FOLDERS", ())
    # Not tmp_path, which is closed to the user who runs PostgreSQL for root.
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        top = Path(name).resolve()
        top.chmod(0o755)
        monkeypatch.setattr(installation, "private_prefix", lambda: top / "absent")

        def install(*versions):
            for version in versions:
                (top / version).mkdir()
                for program in ("postgres", "initdb"):
                    (top / version / program).write_text(
                        f"#!/bin/sh\necho '{program} (PostgreSQL) {version}'\n"
                    )
                for path in (top / version, *(top / version).iterdir()):
                    path.chmod(0o755)
            monkeypatch.setenv("PATH", os.pathsep.join(str(top / version) for version in versions))
            return [top / version for version in versions]

        yield install


def test_old_versions_are_passed_over(on_path):
    _, wanted, _ = on_path("14.9", "15.2", "18beta1")
    assert find_postgres().folder == wanted


def test_existing_files_choose_the_version(on_path):
    _, wanted = on_path("15.2", "18beta1")
    assert find_postgres(18).folder == wanted


def test_the_setting_comes_first(on_path, monkeypatch):
    _, wanted = on_path("15.2", "16.1")
    monkeypatch.setenv("RINGSIDE_POSTGRES_BIN", str(wanted))
    assert find_postgres().major == 16


def test_none_found(on_path):
    on_path("14.9")
    with pytest.raises(LaunchError, match="No PostgreSQL 15 or newer"):
        find_postgres()


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root runs PostgreSQL as another user.")
def test_a_build_that_only_root_can_reach_is_passed_over(on_path):
    closed, wanted = on_path("16.1", "15.2")
    closed.chmod(0o700)
    assert find_postgres().folder == wanted
