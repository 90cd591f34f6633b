import uuid

from django.db import migrations, models
from django.utils import timezone

_STATES = [(word, word.title()) for word in ("queued", "running", "finished", "failed", "stopped")]
_TAKE_OVER = """
INSERT INTO verify_verification
    (id, design_id, design, outcome, progress, created_at, seen_at, state, error, started_by, stopped_by)
SELECT id, design_id, design, outcome, progress, created_at, created_at, replace(state, 'done', 'finished'),
    '', '', ''
FROM costs_verification
"""


class Migration(migrations.Migration):
    dependencies = [("costs", "0001_initial")]
    run_before = [("costs", "0002_delete_verification")]

    operations = [
        migrations.CreateModel(
            name="Verification",
            fields=[
                ("state", models.CharField(max_length=8, choices=_STATES, default="queued")),
                ("error", models.TextField(blank=True)),
                ("started_by", models.CharField(max_length=150, blank=True)),
                ("stopped_by", models.CharField(max_length=150, blank=True)),
                ("created_at", models.DateTimeField(default=timezone.now)),
                (
                    "seen_at",
                    models.DateTimeField(
                        default=timezone.now, help_text="When its worker was last heard from."
                    ),
                ),
                ("ended_at", models.DateTimeField(null=True, help_text="Set once it has cleaned up.")),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("design_id", models.BigIntegerField(db_index=True)),
                ("design", models.TextField()),
                ("outcome", models.TextField(default="{}")),
                ("progress", models.FloatField(default=0)),
            ],
            options={"ordering": ["-created_at"]},
        ),
        migrations.RunSQL(_TAKE_OVER, migrations.RunSQL.noop),
    ]
