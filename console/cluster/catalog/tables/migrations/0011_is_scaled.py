from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tables", "0010_recovery")]

    operations = [
        migrations.AddField(
            "catalogentry", "is_scaled", models.BooleanField(db_default=False, default=False)
        ),
    ]
