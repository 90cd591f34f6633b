import django.utils.timezone
from django.db import migrations, models

import console.common.sandboxed


class Migration(migrations.Migration):
    dependencies = [
        ("triggers", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Repeat",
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
                ("mark", models.CharField(max_length=32)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
