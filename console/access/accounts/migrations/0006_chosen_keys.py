from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_sandboxes"),
    ]

    operations = [
        migrations.AddField(
            model_name="accesskey",
            name="is_chosen",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
