"""A leaderless table's settings as fields, for the form that makes one and the form that changes it."""

from django import forms

from console.data.tables.number_fields import WholeNumberField
from storeengine.items.schema import Replication
from storeengine.items.types import Document
from storeengine.operations.tables.replication import MEMBERS

MODE_NAMES = {"leader": "Leader", "leaderless": "Leaderless"}
MERGE_NAMES = {
    "siblings": "Siblings: keep every version until the application decides",
    "last-write-wins": "Last write wins: keep the version with the latest timestamp",
    "union": "Union: join the sets of all versions",
    "observed-remove": "Observed-remove: join the sets, and keep removals",
}

_DEFAULT = Replication()


def _count(label: str, initial: int, help_text: str) -> WholeNumberField:
    return WholeNumberField(label=label, initial=initial, help_text=help_text, required=False, min_value=1)


class ReplicationFields(forms.Form):
    n = _count("Replicas (N)", _DEFAULT.n, "Nodes that keep each item.")
    r = _count("Read quorum (R)", _DEFAULT.r, "Answers a read waits for.")
    w = _count("Write quorum (W)", _DEFAULT.w, "Copies a write waits for.")
    merge = forms.ChoiceField(label="Merge rule", choices=MERGE_NAMES.items(), required=False)
    sloppy = forms.BooleanField(
        label="Sloppy quorum: other nodes stand in for unreachable ones", initial=True, required=False
    )
    buffered = forms.BooleanField(
        label="Write buffer: all replicas but one answer from memory", required=False
    )

    def check_replication(self, *, is_leaderless: bool) -> None:
        for field in ReplicationFields.base_fields:
            if not is_leaderless:
                # The fields are hidden, so they must not stand in the way.
                self.errors.pop(field, None)
            elif self.cleaned_data.get(field, 0) in (None, ""):
                self.add_error(field, "A leaderless table needs this.")

    def replication(self) -> Document:
        return {"Mode": "leaderless"} | {member: self.cleaned_data[member.lower()] for member in MEMBERS[1:]}
