import uuid

from django.db import models

from console.lab.runs.models import BaseRun


class Verification(BaseRun):
    kind = "verify"
    takes_turns = False

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # No foreign key: a run must outlive its design to clean up.
    design_id = models.BigIntegerField(db_index=True)
    # As it was when the run was asked for. Text, because jsonb rejects U+0000, which a name may hold.
    design = models.TextField()
    outcome = models.TextField(default="{}")
    progress = models.FloatField(default=0)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"Verification {self.id}"

    @property
    def prefix(self) -> str:
        return f"ringside-verify-{self.id.hex[:12]}-"

    def note_ending(self) -> None:
        self.progress = 1
