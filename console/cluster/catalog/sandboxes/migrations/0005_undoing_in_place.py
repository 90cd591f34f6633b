from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0004_use_and_figures"),
    ]

    operations = [
        migrations.AddField(
            model_name="annex",
            name="is_undoing",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Tables await a reset's end."
            ),
        ),
        migrations.AddField(
            model_name="annex",
            name="marks",
            field=models.JSONField(help_text="Where in the logs large tables were last as saved.", null=True),
        ),
    ]
