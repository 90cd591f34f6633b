"""A whole cluster on a small tmpfs, which is mounted where nothing else can see it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

MOUNT_AND_RUN = 'mount -t tmpfs -o size=900m,mode=700 tmpfs "$SMALL_DISK" && exec "$@"'


@pytest.mark.long
@pytest.mark.timeout(600)
def test_on_a_small_disk(tmp_path):
    as_myself = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    inside = ["unshare", "--mount", "--propagation=private", *as_myself, "sh", "-c", MOUNT_AND_RUN, "sh"]
    disk = tmp_path / "data"
    disk.mkdir()
    environment = os.environ | {"SMALL_DISK": str(disk)}
    try:
        subprocess.run([*inside, "true"], env=environment, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("This system gives no mount namespace with a tmpfs in it.")
    scenes = Path(__file__).with_name("on_a_small_disk.py")
    tests = [sys.executable, "-m", "pytest", "--exitfirst", "--tb=short", "--timeout=300", scenes]
    assert subprocess.run([*inside, *tests], env=environment).returncode == 0
