"""Gives each of one sandbox's requests its pattern and application, and bounds how many there are."""

import re
from collections import Counter

from console.traffic.model.parts import pattern_of
from console.traffic.model.patterns import Part, Pattern, tallied
from console.traffic.model.vocabulary import Vocabulary
from storeengine.traces import Trace

MAX_PATTERNS_OF_TABLE = 300
MAX_UNPLANNED_PATTERNS = 3000
"""These may name tables and queues that do not exist, so they share one limit."""
MAX_APPLICATIONS = 50
OTHER_APPLICATIONS = "(other)"

# Readers blank words sooner than this, and so merge the patterns that were stored before it did.
_PATIENCE = 2
_MAX_AGENTS = 200
_APPLICATION = re.compile(rb"(?:^| )app/([!-~]{1,100})")


class Sorter:
    def __init__(self) -> None:
        self.unstored: dict[str, Pattern] = {}
        """New patterns by digest, for whoever stores them to take."""
        self.patterns: dict[str, Pattern] = {}
        self._digests: dict[Pattern, str] = {}
        self._sizes: Counter[str] = Counter()
        self._vocabulary = Vocabulary(_PATIENCE)
        self._agents: dict[bytes, str] = {}
        self._applications: set[str] = set()

    def __len__(self) -> int:
        return len(self._digests)

    def sort(self, trace: Trace) -> tuple[str, list[int]]:
        """The digest of its pattern, and how many it has of each of that one's parts."""
        pattern, counts = pattern_of(trace)
        digest = self._digests.get(pattern)
        return (digest, counts) if digest else self._sort_new(pattern, counts)

    def application(self, headers: dict[bytes, bytes]) -> str:
        """The SDK's app id, or empty."""
        agent = headers.get(b"user-agent", b"")
        if b"x-amz-user-agent" in headers:
            agent += b" " + headers[b"x-amz-user-agent"]
        if (name := self._agents.get(agent)) is None:
            name = found[1].decode() if (found := _APPLICATION.search(agent)) else ""
            if len(self._applications) < MAX_APPLICATIONS:
                self._applications.add(name)
            if name and name not in self._applications:
                name = OTHER_APPLICATIONS
            if len(self._agents) < _MAX_AGENTS:
                self._agents[agent] = name
        return name

    def _sort_new(self, pattern: Pattern, counts: list[int]) -> tuple[str, list[int]]:
        for part in pattern.parts:
            self._vocabulary.learn(part)
        parts = map(self._vocabulary.blanked, pattern.parts)
        pattern, counts = tallied(pattern.operation, zip(parts, counts, strict=True))
        first = pattern.parts[0]
        owner, limit = (first.table, MAX_PATTERNS_OF_TABLE)
        if first.action == "call":
            owner, limit = "", MAX_UNPLANNED_PATTERNS
        if pattern not in self._digests and self._sizes[owner] >= limit:
            pattern, counts = tallied(pattern.operation, zip(map(_other, pattern.parts), counts, strict=True))
        if pattern not in self._digests:
            self._sizes[owner] += 1
            self._digests[pattern] = digest = pattern.digest
            self.patterns[digest] = self.unstored[digest] = pattern
        return self._digests[pattern], counts


def _other(part: Part) -> Part:
    return Part(part.action, "" if part.action == "call" else part.table, index=part.index, is_other=True)
