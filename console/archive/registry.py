"""What becomes of each model of the control database. A test fails if a model is not named here."""

from dataclasses import dataclass, field

from django.apps import apps
from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from console.cluster.catalog.tables.models import CatalogEntry
from console.designer.designs.models import SavedDesign
from console.lab.runs.models import ENDED
from console.traffic.recordings.models import UNFINISHED
from storeengine import sandboxes


@dataclass(frozen=True, slots=True)
class Kind:
    """Records of one model. They keep their primary keys, so links to designs and reports still work."""

    label: str
    noun: str = ""
    """What a summary calls one of them, if it counts them."""
    wanted: Q = field(default_factory=Q)
    merges: bool = False
    """Whether an empty cluster may have some already."""
    identity: str = ""
    """A unique field that tells whether the cluster has the record. If not, it gets a new primary key."""
    switch: str = ""
    """A field that is false or zero after a restore, whatever it was."""

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.label)

    @property
    def rows(self) -> QuerySet[Model]:
        return self.model._default_manager.all()


# Sandboxes are left out. A model that is `Sandboxed` sees to that itself.
_OF_OWN_TABLE = Q(table__sandbox=sandboxes.DEFAULT)
_OF_OWN_DESIGN = ~Q(design_id__in=SavedDesign.everywhere.exclude(sandbox=sandboxes.DEFAULT).values("id"))
_SAVED_TABLES = CatalogEntry.everywhere.filter(sandbox=sandboxes.DEFAULT, deleting=False)
_OF_NAMED_TABLE = Q(Exists(_SAVED_TABLES.filter(region=OuterRef("region"), name=OuterRef("table"))))

_RECORDS = [
    Kind("auth.user", "user", merges=True, identity="username", switch="is_active"),
    Kind("accounts.token", "token", merges=True, identity="digest", switch="enabled"),
    Kind("accounts.accesskey", "AWS key", merges=True, identity="access_key_id", switch="enabled"),
    Kind("audit.entry", wanted=Q(sandbox=sandboxes.DEFAULT), merges=True, identity="uuid"),
    Kind("searches.savedsearch", wanted=_OF_NAMED_TABLE),
    # A trial restore must call no handler.
    Kind("triggers.trigger", "trigger", switch="enabled"),
    Kind("designs.saveddesign", "design"),
    Kind("designs.loadedsamples", wanted=_OF_OWN_TABLE),
    Kind("costs.ownprice", merges=True),
    Kind("costs.scalingactivity", wanted=_OF_OWN_TABLE),
    Kind("verify.verification", wanted=Q(state__in=ENDED) & _OF_OWN_DESIGN, merges=True),
    Kind("drills.drill", "drill"),
    Kind("drills.run", "drill run", wanted=Q(state__in=ENDED)),
    Kind("drills.runhistory", wanted=Q(run__state__in=ENDED)),
    Kind("schedules.schedule", "schedule"),
    Kind("schedules.firing", wanted=Q(run=None) | Q(run__state__in=ENDED)),
    Kind("experiments.experimentrun", "experiment run", wanted=Q(state__in=ENDED)),
    # Its sandbox is left out, and another one may get that id.
    Kind("shakes.savedshake", "shake", wanted=~Q(ended_at=None), switch="source"),
    Kind("demo.demo", merges=True),
    # Their counts are kept. The requests and the data that one may hold are not.
    Kind("recordings.recording", "recording", wanted=~UNFINISHED, switch="keeps_values"),
]
RECORDS = {kind.label: kind for kind in _RECORDS}
"""Each comes after those that it refers to."""

FORMER_LABELS = {"costs.verification": "verify.verification"}

HOLDERS = {"backups.backupentry", "tables.catalogentry", "queues.queueentry", "cluster.region"}
"""Archived as heads, with their contents. The start lists the Regions."""

LEFT_OUT = {
    "It describes the old cluster's machines.": {
        "cluster.disk",
        "cluster.event",
        "cluster.fault",
        "cluster.healthreport",
        "cluster.node",
        "cluster.process",
        "cluster.range",
        "cluster.rebuild",
        "cluster.ringchange",
    },
    "It is a measurement.": {
        "capacity.provision",
        "capacity.usagesample",
        "leaderless.discard",
        "leaderless.forgottendiscards",
        "leaderless.readsample",
        "metrics.sample",
        "metrics.total",
        "regions.losslist",
        "regions.lostwrite",
        "replication.flowreport",
        "scrub.scrub",
        "traffic.flush",
        "traffic.keptrequest",
        "traffic.kepttable",
        "traffic.operationtotal",
        "traffic.patternsample",
        "traffic.requestrecord",
        "traffic.storedpattern",
        "what_if.whatif",
    },
    "It is work in progress, or soon expires.": {
        "accounts.signinattempt",
        "archive.reservation",
        "backups.restoreprogress",
        "bulk.bulkedit",
        "bulk.omission",
        "bulk.piece",
        "bulk.tallystorage",
        "queues.abandonedstorage",
        "sandboxes.annex",
        "sandboxes.sandbox",
        "sessions.session",
        "tables.backfill",
        "tables.deletedtable",
        "shakes.shakerun",
        "trails.storedstretch",
        "trails.trail",
        "transfers.chunk",
        "transfers.refusal",
        "transfers.transfer",
        "triggers.invocation",
        "triggers.place",
        "triggers.repeat",
    },
    "Ringside does not use it.": {"auth.group", "auth.permission", "contenttypes.contenttype"},
}
