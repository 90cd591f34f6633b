"""Lets one xdist worker break the shared cluster while no other is in a test."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Turns:
    """A readers-writer lock between processes. The kernel lets go of it for one that is killed."""

    def __init__(self, folder: Path) -> None:
        self._room = (folder / "room.lock").open("w")
        # Whoever waits to be alone holds the door, so that the others cannot keep the room occupied.
        self._door = (folder / "door.lock").open("w")
        self._is_alone = False

    def join(self) -> None:
        with self._at_door():
            fcntl.flock(self._room, fcntl.LOCK_SH)

    def be_alone(self) -> None:
        """Until `leave`."""
        if not self._is_alone:
            # First, or two that both want it would wait for each other.
            self.leave()
            with self._at_door():
                fcntl.flock(self._room, fcntl.LOCK_EX)
            self._is_alone = True

    def leave(self) -> None:
        fcntl.flock(self._room, fcntl.LOCK_UN)
        self._is_alone = False

    def close(self) -> None:
        self._room.close()
        self._door.close()

    @contextmanager
    def _at_door(self) -> Iterator[None]:
        fcntl.flock(self._door, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(self._door, fcntl.LOCK_UN)
