from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("transfers", "0001_initial")]

    operations = [migrations.AddField("transfer", "question", models.JSONField(null=True))]
