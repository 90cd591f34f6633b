from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Reservation",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "last_serial",
                    models.PositiveIntegerField(
                        help_text="The highest serial among the parts of its holder."
                    ),
                ),
            ],
        ),
    ]
