from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("backups", "0005_regions")]

    operations = [migrations.AddField("backupentry", "expires_at", models.DateTimeField(null=True))]
