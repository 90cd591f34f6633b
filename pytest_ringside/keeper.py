"""Runs `ringside up` until standard input closes, as it does even if pytest is killed, and tidies up."""

import os
import shutil
import subprocess
import sys
import threading

from console.launcher.folder import DataFolder


def keep(data: str, *flags: str) -> int:
    command = [sys.executable, "-m", "console", "up", "--data", data, *flags]
    launcher = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def stop_at_end_of_input() -> None:
        # Not sys.stdin, whose lock a waiting thread would still hold when Python exits.
        os.read(0, 1)
        launcher.terminate()

    threading.Thread(target=stop_at_end_of_input, daemon=True).start()
    status = launcher.wait()
    folder = DataFolder(data)
    for servers in (folder.control, folder.nodes):
        shutil.rmtree(servers, ignore_errors=True)
    return status


if __name__ == "__main__":
    sys.exit(keep(*sys.argv[1:]))
