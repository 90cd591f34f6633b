import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0005_undoing_in_place"),
    ]

    operations = [
        migrations.AddField(
            model_name="sandbox",
            name="parent",
            field=models.ForeignKey(
                help_text="It goes with this one.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="copies",
                to="sandboxes.sandbox",
            ),
        ),
    ]
