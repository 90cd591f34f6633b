from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("backups", "0001_initial")]

    operations = [
        migrations.AddField(model_name=name, name="obstacle", field=models.TextField(blank=True, default=""))
        for name in ("backupentry", "restoreprogress")
    ]
