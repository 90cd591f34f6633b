"""What a recording gives a what-if to work with."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from console.traffic.log import values
from console.traffic.recordings.models import Recording
from console.traffic.what_if.changes import Changes, NewIndex
from console.traffic.what_if.proposals import Proposal, proposals_for
from console.traffic.what_if.steps import Step, steps_of
from storeengine.capacity.bill import MONTH_S
from storeengine.errors import ValidationError
from storeengine.items.schema import TableDefinition
from storeengine.operations.tables.definitions import parse_definition


@dataclass(frozen=True, slots=True)
class Material:
    steps: list[Step]
    is_cut_short: bool
    seconds: int
    """Those that had a request."""
    at_start: dict[str, TableDefinition]
    tables: dict[str, TableDefinition]
    """With the tables and indexes that were made during the recording."""

    @classmethod
    def of(cls, recording: Recording) -> "Material":
        """Raises ValidationError if it cannot be run again."""
        if not recording.keeps_values:
            raise ValidationError("This recording kept no values, so its requests cannot be run again.")
        if recording.frozen is None:
            raise ValidationError("The recording is still running. Stop it first.")
        requests, is_cut_short = values.requests(recording.pk)
        steps, at_start = steps_of(requests), values.definitions(recording.pk)
        made = {
            step.tables[0]: parse_definition(step.tables[0], step.request, step.at)
            for step in steps
            if step.operation == "CreateTable"
        }
        tables = at_start | made
        for step in steps:
            if step.operation == "UpdateTable" and (name := step.tables[0]) in tables:
                # It may take the place of one that was deleted.
                with suppress(ValidationError):
                    new = tuple(NewIndex.made_by(step.request, tables[name]))
                    tables[name] = Changes(new).applied_to(tables[name])
        return cls(steps, is_cut_short, len({int(one.at) for one in requests}), at_start, tables)

    def proposals(self) -> list[Proposal]:
        return proposals_for(self.steps, self.tables)

    def proposal_for(self, patterns: list[str]) -> Proposal:
        """Raises ValidationError with the reason if there is nothing to measure."""
        found = next((one for one in self.proposals() if not set(patterns).isdisjoint(one.patterns)), None)
        if found is None:
            raise ValidationError("The recording has no Scan or wasteful Query of this pattern.")
        if found.obstacle:
            raise ValidationError(f"No index can serve this read. {found.obstacle}")
        return found

    def volumes(self, changes: Changes) -> dict[str, float]:
        """By pattern, how often a month each of its recorded calls happens."""
        calls: Counter[str] = Counter()
        for step in self.steps:
            calls[step.pattern] += step.calls
        volumes = dict.fromkeys(calls, changes.runs_a_month or MONTH_S / self.seconds)
        for rate in changes.rates:
            if recorded := sum(calls[one] for one in rate.patterns):
                volumes |= dict.fromkeys(rate.patterns, rate.calls_a_month / recorded)
        return volumes

    def check(self, changes: Changes) -> None:
        if not self.steps:
            raise ValidationError("The recording holds no request on a table.")
        for name in sorted(changes.tables):
            if name not in self.tables:
                raise ValidationError(f"The recording holds no table {name}.")
            changes.applied_to(self.tables[name])
        for change in changes.projections:
            if all(one.name != change.index for one in self.tables[change.table].live_indexes):
                raise ValidationError(f"{change.table} has no index {change.index}.")
