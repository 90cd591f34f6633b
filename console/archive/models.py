from django.db import models


class Reservation(models.Model):
    """An id under which a restore writes rows that no catalog names yet. If it dies, this finds them."""

    id = models.BigIntegerField(primary_key=True)
    last_serial = models.PositiveIntegerField(help_text="The highest serial among the parts of its holder.")
