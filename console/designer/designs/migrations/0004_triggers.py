from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("designs", "0003_sandboxes"),
    ]

    operations = [
        migrations.AddField(
            model_name="saveddesign",
            name="triggers",
            field=models.TextField(
                blank=True, db_default="", default="", help_text="Those of its file, as JSON."
            ),
        ),
    ]
