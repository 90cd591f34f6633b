from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Provision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.BigIntegerField(help_text="In Unix time.")),
                ("storage_id", models.BigIntegerField(db_index=True)),
                ("read_units", models.FloatField(null=True)),
                ("write_units", models.FloatField(null=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="UsageSample",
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
                ("storage_id", models.BigIntegerField(help_text="The table's or index's id on the nodes.")),
                ("direction", models.CharField(choices=[("read", "read"), ("write", "write")], max_length=5)),
                ("units", models.FloatField()),
                ("throttles", models.JSONField(default=dict, help_text="Counts by cause.")),
                (
                    "hot_keys",
                    models.JSONField(
                        default=list, help_text="Triples: a key in base64, units and throttles."
                    ),
                ),
                ("lag_s", models.FloatField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["storage_id", "at"], name="usage_of_a_table")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("at", "recorder", "storage_id", "direction"), name="usage_recorded_once"
                    )
                ],
            },
        ),
    ]
