from django.db import migrations, models
from django.utils import timezone

_STATES = [(word, word.title()) for word in ("queued", "running", "finished", "failed", "stopped")]


class Migration(migrations.Migration):
    dependencies = [("drills", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("run", "one_run_at_a_time"),
        migrations.RenameField("run", "aborted_by", "stopped_by"),
        migrations.AlterField("run", "report", models.JSONField()),
        migrations.AddField("run", "error", models.TextField(blank=True)),
        migrations.AlterField(
            "run", "state", models.CharField(max_length=8, choices=_STATES, default="queued")
        ),
        migrations.AlterField(
            "run",
            "seen_at",
            models.DateTimeField(default=timezone.now, help_text="When its worker was last heard from."),
        ),
        migrations.AlterField(
            "run", "ended_at", models.DateTimeField(null=True, help_text="Set once it has cleaned up.")
        ),
    ]
