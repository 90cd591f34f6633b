from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from console.cluster import fault_kinds
from storeengine import sandboxes
from storeengine.ring.members import member_name

MEMBER_NAME_LENGTH = 84


class Node(models.Model):
    class Membership(models.TextChoices):
        JOINING = "joining"
        MEMBER = "member"
        LEAVING = "leaving"

    name = models.CharField(max_length=63, unique=True)
    zone = models.CharField(max_length=63)
    weight = models.PositiveSmallIntegerField(default=1)
    url = models.TextField()
    incarnation = models.UUIDField()
    managed = models.BooleanField(default=False, help_text="Whether the launcher runs its PostgreSQL.")
    generation = models.PositiveBigIntegerField(
        default=0, help_text="The id of the change that brought this incarnation, or 0 for a first node."
    )
    membership = models.CharField(max_length=8, choices=Membership, default=Membership.MEMBER)
    resting = models.BooleanField(default=False, help_text="Whether it was asked to lead nothing.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def member(self) -> str:
        """What routes and links call this incarnation."""
        return member_name(self.name, self.generation)


class Disk(models.Model):
    """An incarnation that a node has or had, and its beat. `storeengine.leader.admission` has the rules."""

    incarnation = models.UUIDField(primary_key=True)
    node = models.CharField(max_length=63)
    beat = models.PositiveBigIntegerField()
    # The latest start of its server after which every row was checked, and none was left damaged.
    sound_start = models.DateTimeField(null=True)


class Range(models.Model):
    """The last epoch issued for a range, and its published route. `Route` explains the fields."""

    id = models.PositiveSmallIntegerField(primary_key=True)
    members = ArrayField(models.CharField(max_length=MEMBER_NAME_LENGTH))
    incoming = ArrayField(models.CharField(max_length=MEMBER_NAME_LENGTH), default=list)
    learners = ArrayField(models.CharField(max_length=MEMBER_NAME_LENGTH), default=list)
    target = ArrayField(models.CharField(max_length=MEMBER_NAME_LENGTH), default=list)
    issued_epoch = models.PositiveBigIntegerField(default=0)
    epoch = models.PositiveBigIntegerField(default=0)
    leader = models.CharField(max_length=MEMBER_NAME_LENGTH, blank=True)
    pinned = models.CharField(max_length=MEMBER_NAME_LENGTH, blank=True)
    resting = ArrayField(models.CharField(max_length=MEMBER_NAME_LENGTH), default=list)
    former = models.JSONField(default=list)
    revision = models.PositiveBigIntegerField(default=0)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                name="range_publishes_issued_epoch", condition=models.Q(epoch__lte=models.F("issued_epoch"))
            )
        ]

    def __str__(self) -> str:
        return f"range {self.id}"


class RingChange(models.Model):
    """A node's arrival, departure, new weight or new disk, and the moves that it takes."""

    class Kind(models.TextChoices):
        ADD = "add"
        REMOVE = "remove"
        REWEIGH = "reweigh"
        REPLACE = "replace"

    class State(models.TextChoices):
        RUNNING = "running"
        CANCELLING = "cancelling"
        DONE = "done"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=8, choices=Kind)
    node = models.CharField(max_length=63)
    state = models.CharField(max_length=12, choices=State, default=State.RUNNING)
    moves = models.JSONField(default=list, help_text="Each [range, node names before, node names after].")
    old_weight = models.PositiveSmallIntegerField(default=1)
    copied_bytes = models.PositiveBigIntegerField(default=0)
    emptied_disk = models.UUIDField(
        null=True, help_text="A disk that left with nothing on it, and may return."
    )
    at_risk = models.TextField(blank=True, help_text="What a leaving node that is down may alone hold.")
    forced = models.BooleanField(default=False, help_text="Whether the user has given that up.")
    started_at = models.DateTimeField(default=timezone.now)
    started_by = models.CharField(max_length=150, blank=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.kind} {self.node}"

    @property
    def is_departure(self) -> bool:
        """Whether it ends with its node leaving the ring."""
        return self.kind == (self.Kind.ADD if self.state == self.State.CANCELLING else self.Kind.REMOVE)


class Rebuild(models.Model):
    """An admin's order to start lost ranges again from what is left of them."""

    plan = models.CharField(max_length=16, unique=True, help_text="The digest of what was shown.")
    shown = models.JSONField()
    seeds = models.JSONField(help_text="Each a `storeengine.leader.rebuilds.Seed`.")
    waiting = ArrayField(models.PositiveSmallIntegerField(), help_text="The ranges that are not back yet.")
    obstacle = models.TextField(blank=True, help_text="Why the last attempt failed, if it did.")
    started_at = models.DateTimeField(default=timezone.now)
    started_by = models.CharField(max_length=150, blank=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"rebuild {self.id} of {len(self.seeds)} ranges"

    @classmethod
    def is_under_way(cls) -> bool:
        return cls.objects.filter(ended_at=None).exists()


class Region(models.Model):
    """Any but the home Region."""

    name = models.CharField(max_length=64, unique=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Fault(models.Model):
    """`console.cluster.fault_kinds` has the kinds, and what each takes."""

    kind = models.CharField(max_length=32)
    sandbox = models.BigIntegerField(
        default=sandboxes.DEFAULT, db_default=sandboxes.DEFAULT, help_text="For `SANDBOX_KINDS` only."
    )
    node = models.CharField(max_length=63, blank=True)
    zone = models.CharField(max_length=63, blank=True)
    settings = models.JSONField(default=dict, help_text="The body's other members, with their defaults.")
    nodes_hit = ArrayField(
        models.CharField(max_length=63), default=list, help_text="The nodes that it named when it was set."
    )
    remaining = models.PositiveIntegerField(
        null=True, help_text="What is left of its `count`, which all `api` processes draw from."
    )
    owner = models.CharField(max_length=63, blank=True, help_text="Such as `run:12`. They can end together.")
    started_at = models.DateTimeField(default=timezone.now)
    ends_at = models.DateTimeField(db_index=True, help_text="Moved forward when the fault is ended early.")
    started_by = models.CharField(max_length=150, blank=True)
    end_recorded = models.BooleanField(default=False, help_text="Whether the feed has its closing event.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return fault_kinds.describe(self.body)

    @classmethod
    def felt(cls) -> models.QuerySet["Fault"]:
        """The current sandbox's own, and those that act on all."""
        is_shared = ~models.Q(kind__in=fault_kinds.SANDBOX_KINDS)
        return cls.objects.filter(is_shared | models.Q(sandbox=sandboxes.current()))

    @property
    def is_shared(self) -> bool:
        return self.kind not in fault_kinds.SANDBOX_KINDS

    @property
    def body(self) -> dict[str, Any]:
        """What was asked for, without `seconds` and `force`."""
        place = {name: value for name, value in (("node", self.node), ("zone", self.zone)) if value}
        return {"kind": self.kind, **place, **self.settings}

    @property
    def family(self) -> fault_kinds.Family:
        return fault_kinds.KINDS[self.kind].family


class Event(models.Model):
    """Something that one of the cluster's processes did or saw."""

    class Level(models.TextChoices):
        INFO = "info"
        WARNING = "warning"
        ERROR = "error"

    at = models.DateTimeField(default=timezone.now, db_index=True)
    sandbox = models.BigIntegerField(null=True, db_index=True, help_text="Null if it concerns them all.")
    kind = models.CharField(max_length=32)
    level = models.CharField(max_length=8, choices=Level, default=Level.INFO)
    message = models.TextField()
    nodes = ArrayField(models.CharField(max_length=63), default=list)
    ranges = ArrayField(models.PositiveSmallIntegerField(), default=list)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.message

    @classmethod
    def visible(cls) -> models.QuerySet["Event"]:
        return cls.objects.filter(models.Q(sandbox=None) | models.Q(sandbox=sandboxes.current()))


class HealthReport(models.Model):
    """The one row that holds the engine loop's latest view of the cluster."""

    document = models.JSONField()


class Process(models.Model):
    """A process that reaches nodes. A link fault is in force once each of them has loaded it."""

    id = models.UUIDField(primary_key=True)
    role = models.CharField(max_length=16)
    seen_at = models.DateTimeField()
    link_faults = ArrayField(models.BigIntegerField(), default=list)
