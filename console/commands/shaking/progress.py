import sys
import time
from collections.abc import Mapping
from typing import Any

from console.commands.terminal import show, tell

_LOG_EVERY_S = 10.0


class Progress:
    """One line that changes on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._next_line_s = 0.0
        self._latest = ""

    def __call__(self, reply: Mapping[str, Any]) -> None:
        seconds, found = time.monotonic() - self._began, reply["findings"]
        line = "Learning what the command does with no faults."
        if reply["planned"]:
            doing = "Confirming" if reply["done"] == reply["planned"] else "Shaking"
            findings = f"{found or 'no'} finding{'s' * (found > 1)} so far"
            line = f"{doing}: {reply['done']} of {reply['planned']} faults tried, {findings}."
        if sys.stderr.isatty():
            show(f"{seconds:3.0f} s  {line}")
        elif seconds >= self._next_line_s and line != self._latest:
            self._next_line_s, self._latest = seconds + _LOG_EVERY_S, line
            tell(line)
