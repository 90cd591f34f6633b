import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Sample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.BigIntegerField(help_text="Its first second, in Unix time.")),
                ("span_s", models.PositiveSmallIntegerField()),
                ("recorder", models.UUIDField(help_text="Null once samples have been merged.", null=True)),
                ("requests", models.PositiveBigIntegerField()),
                ("client_errors", models.PositiveBigIntegerField()),
                ("server_errors", models.PositiveBigIntegerField()),
                (
                    "latency_buckets",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.SmallIntegerField(), size=None
                    ),
                ),
                (
                    "latency_counts",
                    django.contrib.postgres.fields.ArrayField(base_field=models.IntegerField(), size=None),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("at", "recorder"), name="sample_recorded_once")
                ],
            },
        ),
    ]
