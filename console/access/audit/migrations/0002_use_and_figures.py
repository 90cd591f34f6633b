from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
    ]
