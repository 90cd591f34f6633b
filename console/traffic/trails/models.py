from django.db import models
from django.utils import timezone

from console.common.sandboxed import Disposable
from console.traffic.log.following import Followed


class Trail(Followed):
    started_at = models.DateTimeField(default=timezone.now)
    is_exact = models.BooleanField(
        default=False, help_text="It keeps values, and meanwhile the sandbox's queues keep their order."
    )

    def __str__(self) -> str:
        return f"Trail {self.pk}"


class StoredStretch(Disposable):
    id = models.UUIDField(primary_key=True, help_text="So that storing it can be repeated.")
    # No foreign key: a process may store some after its trail has been deleted.
    trail = models.BigIntegerField(db_index=True)
    at = models.FloatField()
    stretch = models.BinaryField()

    def __str__(self) -> str:
        return f"A stretch of trail {self.trail}"
