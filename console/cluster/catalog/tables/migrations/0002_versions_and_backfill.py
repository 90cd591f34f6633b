import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="catalogentry",
            name="committed_version",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="catalogentry",
            name="revision",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.CreateModel(
            name="Backfill",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("serial", models.PositiveIntegerField(help_text="Which of the table's indexes it is.")),
                ("range_id", models.PositiveIntegerField(default=0)),
                ("key", models.BinaryField(default=b"")),
                ("rows_seen", models.PositiveBigIntegerField(default=0)),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="backfills",
                        to="tables.catalogentry",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("table", "serial"), name="one_backfill_per_index")
                ],
            },
        ),
    ]
