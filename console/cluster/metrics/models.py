from collections import defaultdict
from typing import Any, Self
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models

from console.cluster.metrics.tally import Tally
from storeengine import sandboxes


class SampleQuerySet(models.QuerySet["Sample"]):
    def tallies(self, step_s: int) -> dict[int, Tally]:
        """Add these samples up by the start of the step that each falls in."""
        steps: defaultdict[int, Tally] = defaultdict(Tally)
        for at, requests, client_errors, server_errors, put_off, buckets, counts in self.values_list(
            "at", "requests", "client_errors", "server_errors", "put_off", "latency_buckets", "latency_counts"
        ):
            step = steps[at - at % step_s]
            step.merge(requests, client_errors, server_errors, zip(buckets, counts, strict=True))
            step.put_off += put_off
        return dict(steps)


class Sample(models.Model):
    """A stored tally. Each request is in exactly one sample, and several samples may cover the same time."""

    at = models.BigIntegerField(help_text="Its first second, in Unix time.")
    span_s = models.PositiveSmallIntegerField()
    sandbox = models.BigIntegerField(default=sandboxes.DEFAULT, db_default=sandboxes.DEFAULT)
    recorder = models.UUIDField(null=True, help_text="Null once samples have been merged.")
    requests = models.PositiveBigIntegerField()
    client_errors = models.PositiveBigIntegerField()
    server_errors = models.PositiveBigIntegerField()
    put_off = models.PositiveBigIntegerField(db_default=0)
    latency_buckets = ArrayField(models.SmallIntegerField())
    latency_counts = ArrayField(models.IntegerField())

    objects = SampleQuerySet.as_manager()

    class Meta:
        # Lets a recorder repeat a write whose outcome it never learned. Its index also serves time windows.
        constraints = [
            models.UniqueConstraint(name="sample_recorded_once", fields=["at", "recorder", "sandbox"])
        ]

    @classmethod
    def of(
        cls,
        tally: Tally,
        *,
        at: int,
        span_s: int,
        recorder: UUID | None = None,
        sandbox: int = sandboxes.DEFAULT,
    ) -> Self:
        return cls(at=at, span_s=span_s, recorder=recorder, sandbox=sandbox, **_columns(tally))


class Total(models.Model):
    """All that one `api` process has answered since it started. Unlike a sum of samples, it never falls."""

    recorder = models.UUIDField(primary_key=True)
    at = models.BigIntegerField(help_text="The last second that it covers, in Unix time.")
    requests = models.PositiveBigIntegerField()
    client_errors = models.PositiveBigIntegerField()
    server_errors = models.PositiveBigIntegerField()
    put_off = models.PositiveBigIntegerField(db_default=0)
    latency_buckets = ArrayField(models.SmallIntegerField())
    latency_counts = ArrayField(models.BigIntegerField())

    @classmethod
    def of(cls, tally: Tally, *, at: int, recorder: UUID) -> Self:
        return cls(at=at, recorder=recorder, **_columns(tally))

    @property
    def tally(self) -> Tally:
        latencies = defaultdict(int, zip(self.latency_buckets, self.latency_counts, strict=True))
        return Tally(self.requests, self.client_errors, self.server_errors, latencies, self.put_off)


def _columns(tally: Tally) -> dict[str, Any]:
    return {
        "requests": tally.requests,
        "client_errors": tally.client_errors,
        "server_errors": tally.server_errors,
        "put_off": tally.put_off,
        "latency_buckets": list(tally.latencies),
        "latency_counts": list(tally.latencies.values()),
    }
