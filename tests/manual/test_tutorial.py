"""The tutorial's commands, in one shell, print what it says that they print."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_ringside.throwaway import clean_environment
from tests.manual.test_manual import ROOT, tokens

_NEXT_BOX = "=== next box ==="


def boxes():
    """Each box of commands, with the lines that are promised for it."""
    found = []
    for token in tokens(ROOT / "docs/tutorial.md"):
        if token.type == "fence" and token.info == "sh":
            found.append((token.content, []))
        elif token.type == "fence":
            found[-1][1].extend(token.content.splitlines())
    return found


def assert_shows(printed, promised):
    # Any lines may come between those that are promised.
    lines = [".*".join(map(re.escape, line.split("…"))) for line in promised if line not in ("", "…")]
    assert re.search(r"(?:.*\n)*?".join(f"^{line}\n" for line in lines), printed, re.MULTILINE), printed


@pytest.mark.long
@pytest.mark.timeout(600)
def test_the_tutorial_works_as_written(start_cluster, tmp_path):
    cluster = start_cluster()
    (tmp_path / ".venv").symlink_to(Path(sys.prefix))
    (tmp_path / ".ringside").symlink_to(cluster.data)
    # test_examples.py makes that shake, which is too slow to make twice.
    steps = [box for box in boxes() if not box[0].startswith("ringside shake")]
    script = f"echo {_NEXT_BOX}\n".join(commands for commands, _ in steps)
    shell = subprocess.run(
        ["bash", "-ec", script.replace("/tmp/", f"{tmp_path}/")],
        cwd=tmp_path,
        env=clean_environment() | {"no_proxy": "*"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert shell.returncode == 0, shell.stdout
    for (_, promised), printed in zip(steps, shell.stdout.split(_NEXT_BOX), strict=True):
        assert_shows(printed, promised)
