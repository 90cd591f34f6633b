from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("metrics", "0003_put_off"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="sample",
            name="sample_recorded_once",
        ),
        migrations.AddField(
            model_name="sample",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddConstraint(
            model_name="sample",
            constraint=models.UniqueConstraint(
                fields=("at", "recorder", "sandbox"), name="sample_recorded_once"
            ),
        ),
    ]
