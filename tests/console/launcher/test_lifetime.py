"""`up --detach`, `up --until-stdin-closes` and `down`."""

import socket
import subprocess

import pytest

from tests.support.cluster import RINGSIDE, clean_environment, free_ports, ringside


def flags(data):
    port, api_port = free_ports(2)
    return [f"--data={data}", f"--port={port}", f"--api-port={api_port}", "--nodes=1", "--no-demo"]


@pytest.mark.long
def test_a_detached_cluster_runs_until_down_and_another_until_its_input_ends(tmp_path):
    same = flags(tmp_path)
    try:
        started = ringside("up", "--detach", *same)
        assert (started.returncode, started.stderr) == (0, "")
        assert started.stdout.startswith("Ringside is ready")
        second = ringside("up", "--detach", *same)
        assert second.returncode == 1
        assert "in use by another Ringside" in second.stderr
    finally:
        stopped = ringside("down", "--data", tmp_path)
    assert "has stopped" in stopped.stdout

    command = [*RINGSIDE, "up", "--until-stdin-closes", *same]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=clean_environment(), text=True, **pipes) as launcher:
        assert any(line.startswith("Ringside is ready") for line in launcher.stdout)
    assert launcher.returncode == 0
    assert not (tmp_path / "run.json").exists()


def test_a_detached_start_fails_with_the_launchers_reason(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failed = ringside("up", "--detach", *flags(tmp_path), "--port", port)
    assert failed.returncode == 1
    assert failed.stderr == f"Port {port} on 127.0.0.1 is in use. Choose another with --port.\n"


def test_down_with_nothing_to_stop_succeeds_and_writes_nothing(tmp_path):
    done = ringside("down", "--data", tmp_path / "absent")
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert "is not running" in done.stdout
