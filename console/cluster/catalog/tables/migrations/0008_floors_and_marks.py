from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0007_saves_and_resets"),
    ]

    operations = [
        migrations.AddField(
            model_name="catalogentry",
            name="floors",
            field=models.JSONField(null=True),
        ),
    ]
