from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ForgottenDiscards",
            fields=[
                ("table_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("count", models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Discard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table_id", models.BigIntegerField()),
                ("dot", models.CharField(help_text="In hexadecimal.", max_length=32)),
                ("written_at", models.FloatField(help_text="In Unix time.")),
                ("at", models.FloatField(help_text="When it was first seen to lose, in Unix time.")),
                (
                    "content",
                    models.TextField(blank=True, help_text="JSON: the key, the item and the writer's zone."),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("content", ""), _negated=True),
                        fields=["-id"],
                        name="discards_shown",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("table_id", "dot", "written_at"), name="discard_counted_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ReadSample",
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
                ("table_id", models.BigIntegerField()),
                ("one", models.PositiveBigIntegerField(default=0)),
                ("two", models.PositiveBigIntegerField(default=0)),
                ("three", models.PositiveBigIntegerField(default=0)),
                ("more", models.PositiveBigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("at", "recorder", "table_id"), name="reads_recorded_once")
                ],
            },
        ),
    ]
