import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [("tables", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="AbandonedStorage",
            fields=[("id", models.BigIntegerField(primary_key=True, serialize=False))],
        ),
        migrations.CreateModel(
            name="QueueEntry",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("name", models.CharField(db_collation="C", max_length=80, unique=True)),
                ("storage_id", models.BigIntegerField()),
                ("settings", models.JSONField()),
                ("tags", models.TextField()),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("modified_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={"verbose_name_plural": "queue entries", "ordering": ["name"]},
        ),
    ]
