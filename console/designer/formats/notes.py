"""The warnings of an import."""

from typing import Any

from console.designer.formats.stand_ins import StandIn
from storeengine.items.types import Document

MAX_WARNINGS = 200
_DEPLOYED = ("MultiRegionConsistency", "GlobalTableWitnesses", "PointInTimeRecoverySpecification")
_MAX_CHARACTERS = 600


class Notes:
    """Each warning starts with its subject, which is usually a table."""

    def __init__(self, subject: str = "", found: dict[str, bool] | None = None) -> None:
        self.subject = subject
        self.lacking: list[str] = []
        """What was left out of this subject."""
        self.triggers: list[Document] = []
        """Those that the whole file offers, as bodies for the REST API."""
        self._found = {} if found is None else found
        """Each warning, and whether it is about a guess at capacity."""

    def about(self, subject: str) -> "Notes":
        notes = Notes(subject[:255], self._found)
        notes.triggers = self.triggers
        return notes

    def add(self, text: str, *, guesses_capacity: bool = False) -> None:
        self._found[(f"{self.subject}: {text}" if self.subject else text)[:_MAX_CHARACTERS]] = (
            guesses_capacity
        )

    @property
    def guessed_capacity(self) -> bool:
        return any(self._found.values())

    def stood_in(self, what: str, unknown: StandIn, value: Any, *, is_capacity: bool = False) -> None:
        outcome = "it is left out" if value is None else f"{value!r} stands in"
        self.add(f"{what} depends on {unknown.cause}, so {outcome}.", guesses_capacity=is_capacity)
        if value is None:
            self._lack(what)

    def left_out(self, what: str, cause: str) -> None:
        self.add(f"{what[:1].upper()}{what[1:]} is left out, as {cause.removesuffix('.')}.")
        self._lack(what)

    def unknown(self, what: str) -> None:
        self.add(f"{what} is not known to Ringside, and is left out.")
        self._lack(what)

    def _lack(self, what: str) -> None:
        if len(self.lacking) < MAX_WARNINGS and what not in self.lacking:
            self.lacking.append(what[:_MAX_CHARACTERS])

    def kept(self, what: str) -> None:
        if what not in _DEPLOYED:
            self.add(f"Ringside does not deploy {what}, but keeps it for export.")

    def warnings(self) -> list[str]:
        found = list(self._found)
        rest = len(found) - MAX_WARNINGS
        return found[:MAX_WARNINGS] + ([f"There are {rest:,} more warnings."] if rest > 0 else [])
