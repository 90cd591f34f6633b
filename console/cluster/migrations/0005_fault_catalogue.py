import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("cluster", "0004_waiting_removals")]

    operations = [
        migrations.AlterField(model_name="fault", name="kind", field=models.CharField(max_length=32)),
        migrations.AddField(
            model_name="fault",
            name="settings",
            field=models.JSONField(default=dict, help_text="The body's other members, with their defaults."),
        ),
        migrations.AddField(
            model_name="fault",
            name="nodes_hit",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=63),
                default=list,
                help_text="The nodes that it named when it was set.",
                size=None,
            ),
        ),
        migrations.AddField(
            model_name="fault",
            name="remaining",
            field=models.PositiveIntegerField(
                help_text="What is left of its `count`, which all `api` processes draw from.", null=True
            ),
        ),
        migrations.AddField(
            model_name="fault",
            name="owner",
            field=models.CharField(
                blank=True, help_text="Such as `run:12`. They can end together.", max_length=63
            ),
        ),
    ]
