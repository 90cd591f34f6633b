import django.db.models.deletion
import django.db.models.manager
import django.utils.timezone
from django.db import migrations, models

import console.common.sandboxed


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Invocation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event", models.TextField()),
                ("is_taken", models.BooleanField(default=False)),
                ("result", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sandbox",
                    models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
                ),
                (
                    "region",
                    models.CharField(
                        db_default="",
                        default=console.common.sandboxed.current_region,
                        help_text="Empty for the home Region.",
                        max_length=64,
                    ),
                ),
                ("name", models.CharField(db_collation="C", max_length=80)),
                ("table", models.CharField(blank=True, max_length=255)),
                ("queue", models.CharField(blank=True, max_length=80)),
                (
                    "url",
                    models.CharField(blank=True, help_text="Empty for `ringside trigger`.", max_length=2000),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("settings_text", models.TextField(default="{}")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["name"],
                "default_manager_name": "in_sandbox",
            },
            managers=[
                ("in_sandbox", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Place",
            fields=[
                (
                    "trigger",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="place",
                        serialize=False,
                        to="triggers.trigger",
                    ),
                ),
                ("progress_text", models.TextField(default="{}")),
                (
                    "orders",
                    models.JSONField(default=dict, help_text="By a blocking batch's id, `skip` or `retry`."),
                ),
                (
                    "attended_until",
                    models.DateTimeField(help_text="`ringside trigger` keeps moving it on.", null=True),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="trigger",
            constraint=models.UniqueConstraint(
                fields=("sandbox", "region", "name"), name="one_trigger_per_name"
            ),
        ),
        migrations.AddField(
            model_name="invocation",
            name="trigger",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="invocations",
                to="triggers.trigger",
            ),
        ),
    ]
