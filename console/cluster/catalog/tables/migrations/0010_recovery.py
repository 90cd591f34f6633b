from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tables", "0009_regions")]

    operations = [
        migrations.AddField(
            "catalogentry", "has_recovery", models.BooleanField(db_default=False, default=False)
        ),
        migrations.AddField(
            "catalogentry", "history_trimmed_through", models.FloatField(db_default=0, default=0)
        ),
    ]
