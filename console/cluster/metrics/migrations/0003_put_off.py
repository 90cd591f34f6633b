from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("metrics", "0002_totals")]

    operations = [
        migrations.AddField(
            model_name=model, name="put_off", field=models.PositiveBigIntegerField(db_default=0)
        )
        for model in ("sample", "total")
    ]
