from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("transfers", "0004_regions"),
    ]

    operations = [
        migrations.AddField(model_name="transfer", name="as_of", field=models.DateTimeField(null=True)),
        migrations.AddField(
            model_name="transfer", name="user", field=models.CharField(db_default="", default="")
        ),
    ]
