from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tables", "0002_versions_and_backfill")]

    # Nothing says what the rows of existing tables were written with, so they start at one copy.
    operations = [
        migrations.AddField(
            "catalogentry", "fewest_copies", models.PositiveSmallIntegerField(default=1, db_default=1)
        ),
        migrations.AddField(
            "catalogentry", "was_buffered", models.BooleanField(default=False, db_default=False)
        ),
        migrations.AddField(
            "catalogentry", "former_n", models.PositiveSmallIntegerField(default=0, db_default=0)
        ),
    ]
