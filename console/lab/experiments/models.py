from django.db import models

from console.lab.runs.models import BaseRun


class ExperimentRun(BaseRun):
    kind = "lab"

    experiment = models.CharField(max_length=63, db_index=True)
    settings = models.JSONField()
    code = models.TextField(help_text="Python that repeats it with these settings.")
    step = models.TextField(blank=True)
    result = models.TextField(blank=True, help_text="JSON as text, because jsonb would reorder the series.")

    def __str__(self) -> str:
        return f"run {self.pk} of the experiment {self.experiment}"

    @property
    def owner(self) -> str:
        return f"experiment:{self.pk}"

    def note_ending(self) -> None:
        self.step = ""
        # Stopping ends its faults early, so whatever it measured afterwards would mislead.
        if self.stopped_by:
            self.result = ""
