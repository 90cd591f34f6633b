"""What one run of the launcher has outside its data folder: tagged processes, and a folder of sockets."""

import json
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from console.launcher import processes

# A socket's whole path must fit in about 100 bytes.
_LONGEST_TEMPORARY_FOLDER = 40


@dataclass(frozen=True)
class Run:
    tag: str
    temporary_folder: str
    data_folder: str

    def __post_init__(self) -> None:
        # The tag decides what is killed and deleted, and may have been read from a damaged file.
        if not re.fullmatch(r"ringside-[0-9a-f]{16}", self.tag):
            raise ValueError(f"{self.tag!r} is not the tag of a run")

    @classmethod
    def draw(cls, data_folder: Path) -> "Run":
        temporary = Path(tempfile.gettempdir()).resolve()
        # PostgreSQL may run as another user, who has to reach its sockets.
        is_open = all(folder.stat().st_mode & 0o001 for folder in (temporary, *temporary.parents))
        if not is_open or len(bytes(temporary)) > _LONGEST_TEMPORARY_FOLDER:
            temporary = Path("/tmp")
        return cls(f"ringside-{secrets.token_hex(8)}", str(temporary), str(data_folder))

    @property
    def socket_folder(self) -> Path:
        return Path(self.temporary_folder, self.tag)

    @property
    def launcher_socket(self) -> Path:
        return self.socket_folder / "launcher" / "socket"

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Make the sockets' folder, and clear up afterwards, even if this process is killed meanwhile."""
        watchdog = subprocess.Popen(
            [sys.executable, "-m", __name__, json.dumps(asdict(self))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=Path(__file__).parents[2],
            start_new_session=True,
        )
        try:
            self.socket_folder.mkdir(mode=0o700)
            # Only a passage: each socket is in a closed folder of its own, which its server's user owns.
            self.socket_folder.chmod(0o711)
            self.launcher_socket.parent.mkdir(mode=0o700)
            yield
        finally:
            self.clear_up()
            watchdog.kill()
            watchdog.communicate()

    def clear_up(self) -> None:
        """End whatever is left of this run."""
        processes.kill(lambda: processes.procfile_processes(self.tag, Path(self.data_folder)))
        # SIGQUIT is as abrupt as SIGKILL, but lets a postmaster give its shared memory back.
        servers = processes.postgres_processes(self.tag)
        processes.send(servers, signal.SIGQUIT)
        processes.send(servers, signal.SIGCONT)
        processes.wait_until_dead(servers, timeout_s=2)
        processes.kill(lambda: processes.postgres_processes(self.tag))
        shutil.rmtree(self.socket_folder, ignore_errors=True)


if __name__ == "__main__":
    # The watchdog. Its input closes when the launcher ends, however that happens.
    sys.stdin.buffer.read()
    Run(**json.loads(sys.argv[1])).clear_up()
