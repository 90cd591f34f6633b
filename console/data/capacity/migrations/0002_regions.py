from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("capacity", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="usagesample",
            name="replicated_units",
            field=models.FloatField(
                db_default=0, default=0, help_text="Those of `units` that other Regions' writes used."
            ),
        ),
    ]
