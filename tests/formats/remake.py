"""`python -m tests.formats.remake` stores a sample of the current format. Never remake a released one."""

import os
import sys
import tempfile
from pathlib import Path

from console.launcher.folder import FORMAT_VERSION, DataFolder
from console.launcher.installation import OLDEST_MAJOR, find_postgres
from tests.formats import contents, samples
from tests.support.cluster import Cluster


def main():
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    if find_postgres().major != OLDEST_MAJOR:
        sys.exit(
            f"Point RINGSIDE_POSTGRES_BIN at PostgreSQL {OLDEST_MAJOR}, whose dumps every later one reads."
        )
    with tempfile.TemporaryDirectory() as scratch:
        cluster = Cluster(Path(scratch), "--nodes", 3, "--no-demo")
        try:
            contents.fill(cluster.start())
        finally:
            cluster.stop()
        samples.save(DataFolder(cluster.data), FORMAT_VERSION)
    print(f"Stored {samples.path_of(FORMAT_VERSION)}.")


if __name__ == "__main__":
    main()
