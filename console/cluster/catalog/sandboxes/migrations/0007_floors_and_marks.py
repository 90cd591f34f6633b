from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0006_copies"),
    ]

    operations = [
        migrations.AlterField(
            model_name="annex",
            name="marks",
            field=models.JSONField(
                default=dict, help_text="Which tables a reset can keep, and what it must find."
            ),
        ),
    ]
