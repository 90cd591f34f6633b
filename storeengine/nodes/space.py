"""What a process knows of full disks, so that it can stop short of one, and name one in its errors.

PostgreSQL cannot say how much room it has, and stops altogether if it runs out of it for its own log. So
where the disks can be seen, writes that add data are refused while some room is left. Reads, failover and
deleting go on in that.
"""

from collections.abc import Callable
from time import monotonic

from storeengine.errors import NoSpaceError

LOOK_EVERY_S = 0.1


class Space:
    def __init__(self, look: Callable[[], str] = str) -> None:
        """`look` gives a sentence on the disk that is full, or nothing. It is asked only when needed."""
        self._look = look
        self._looked_at = -LOOK_EVERY_S
        self._shortage = ""

    @property
    def shortage(self) -> str:
        if (now := monotonic()) - self._looked_at >= LOOK_EVERY_S:
            self._looked_at, self._shortage = now, self._look()
        return self._shortage

    def require_room(self) -> None:
        if shortage := self.shortage:
            raise NoSpaceError(f"{shortage} Nothing was written. Free some space on that disk.")
