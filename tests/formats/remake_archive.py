"""`python -m tests.formats.remake_archive` stores a sample archive. Never remake a released format's."""

import os
import tempfile
from pathlib import Path

from console.archive.frames import FORMAT
from tests.formats import archives
from tests.support.cluster import Cluster, ringside


def main():
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with tempfile.TemporaryDirectory() as scratch:
        cluster = Cluster(Path(scratch), "--nodes", 3, "--no-demo")
        try:
            archives.fill(cluster.start())
            done = ringside("backup", archives.path_of(FORMAT), "--data", cluster.data)
        finally:
            cluster.remove()
    assert done.returncode == 0, done.stderr
    print(f"Stored {archives.path_of(FORMAT)}. {done.stderr.strip()}")


if __name__ == "__main__":
    main()
