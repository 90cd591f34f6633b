from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("transfers", "0006_search"),
    ]

    operations = [
        migrations.AddField(
            model_name="transfer",
            name="table_resets",
            field=models.IntegerField(db_default=0, default=0),
        ),
    ]
