"""The catalogue of faults, as data. Validation, the REST API and the console's form are all built from it.

Nothing here needs Django.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Literal

MAX_SECONDS = 3600
MAX_DELAY_MS = 60_000
PROCESSES = ("api", "engine", "worker", "control")


class Family(StrEnum):
    PROCESS = "process"
    """Carried out by the launcher, with signals. Each process carries out the other families itself."""
    NETWORK = "network"
    LAG = "lag"
    API = "api"
    REGION = "region"
    """Acts on one Region of one sandbox. The nodes, which all Regions share, feel nothing."""


@dataclass(frozen=True)
class Field:
    name: str
    type: Literal["name", "names", "integer", "number", "boolean", "key"]
    label: str
    help: str
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()
    required: bool = False
    default: float | None = None


@dataclass(frozen=True)
class Kind:
    name: str
    family: Family
    label: str
    help: str
    targets: tuple[Field, ...] = ()
    """A fault names at most one of these."""
    settings: tuple[Field, ...] = ()
    needs_target: bool = True

    @property
    def fields(self) -> dict[str, Field]:
        return {field.name: field for field in (*self.targets, *self.settings, SECONDS, FORCE)}


SECONDS = Field("seconds", "number", "Seconds", "How long it lasts.", 0, MAX_SECONDS, required=True)
FORCE = Field("force", "boolean", "Force", "Set it even if it could destroy the last copy of data.")

_NODE = Field("node", "name", "Node", "One node.")
_ZONE = Field("zone", "name", "Zone", "Every node of a zone.")
_NODES = Field("nodes", "names", "Nodes", "Any set of nodes.")
_PROCESS = Field("process", "name", "Process", "One of Ringside's own.", choices=PROCESSES)
_REGION = Field("region", "name", "Region", "One of the cluster's Regions.", required=True)
_ONLY_REGION = replace(_REGION, help="Only in this Region.", required=False)
_FROM_ZONE = Field("from_zone", "name", "From zone", "The zone whose calls are dropped.", required=True)
_TABLE = Field("table", "name", "Table", "Only this table.")
_QUEUE = Field("queue", "name", "Queue", "Only this queue.")
_INDEX = Field("index", "name", "Index", "A global index of the table.", required=True)
_ONLY_INDEX = replace(_INDEX, required=False)
_OPERATIONS = Field("operations", "names", "Operations", "Only these: their names, `reads` or `writes`.")
_KEY = Field("key", "key", "Key", "Only this item or partition key of the table, in DynamoDB's JSON.")
_DELAY = Field("delay_ms", "integer", "Delay", "In milliseconds.", 1, MAX_DELAY_MS, required=True)
_JITTER = Field("jitter_ms", "integer", "Jitter", "Up to this much more.", 0, MAX_DELAY_MS, default=0)
_PERIOD = Field("period_s", "number", "Period", "Seconds for one fall and return.", 1, 600, default=4)
_PROBABILITY = Field("probability", "number", "Probability", "The share of calls hit.", 0, 1, default=1)
_SEED = Field("seed", "integer", "Seed", "The same seed makes the same draws.", 0, 2**32 - 1, default=0)
_COUNT = Field("count", "integer", "Count", "Hit exactly this many requests, and no more.", 1, 1_000_000)
_ENTRIES = Field("entries", "integer", "Entries", "How many of each batch.", 1, 100, required=True)
_PATTERN = Field("pattern", "name", "Pattern", "Only requests of the pattern with this id.")
_SKIP = Field("skip", "integer", "Skip", "Spare this many calls first.", 0, 1_000_000)
_CALLS = Field("calls", "integer", "Calls", "Hit this many calls, with the SDK's retries.", 1, 1_000_000)
_PAGE_ENTRIES = Field("entries", "integer", "Entries", "How many items a page reads.", 1, 1000, default=1)
_ROWS = Field("rows", "integer", "Rows", "How many of each table, and of its log.", 1, 1000, default=20)
_SILENT = Field("silent", "boolean", "Silent", "Hide it from PostgreSQL's own checksums.")

_PLACE = (_NODE, _ZONE)
_CHOICE = (_PROBABILITY, _SEED, _COUNT, _PATTERN, _SKIP, _CALLS)


def _on_links(name: str, label: str, help_text: str, *settings: Field) -> Kind:
    return Kind(name, Family.NETWORK, label, help_text, _PLACE, settings, needs_target=False)


def _on_region(name: str, label: str, help_text: str, *settings: Field) -> Kind:
    return Kind(name, Family.REGION, label, help_text, (), (_REGION, *settings), needs_target=False)


def _on_requests(name: str, label: str, help_text: str, *settings: Field) -> Kind:
    settings = (_TABLE, *settings, _ONLY_REGION, _OPERATIONS, _KEY, *_CHOICE)
    return Kind(name, Family.API, label, help_text, (), settings, needs_target=False)


def _on_sends(name: str, label: str, help_text: str, *settings: Field) -> Kind:
    settings = (_QUEUE, *settings, _ONLY_REGION, _OPERATIONS, *_CHOICE)
    return Kind(name, Family.API, label, help_text, (), settings, needs_target=False)


_ALL = (
    Kind("crash", Family.PROCESS, "Crash", "Kill its processes, and keep them dead.", (*_PLACE, _PROCESS)),
    Kind("freeze", Family.PROCESS, "Freeze", "Stop its processes where they are.", (*_PLACE, _PROCESS)),
    Kind("wipe", Family.PROCESS, "Wipe", "Crash it and delete its data. It returns empty.", _PLACE),
    Kind(
        "corrupt",
        Family.PROCESS,
        "Corrupt",
        "Crash it and change bytes of its rows. It returns damaged.",
        (_NODE,),
        (_ROWS, _SEED, _SILENT),
    ),
    Kind(
        "roll-back", Family.PROCESS, "Roll back", "Copy its disk now, and put that back at the end.", (_NODE,)
    ),
    Kind("flap", Family.PROCESS, "Flap", "Crash it for the first half of every period.", _PLACE, (_PERIOD,)),
    Kind("slow", Family.NETWORK, "Slow", "Make it late with every answer.", _PLACE, (_DELAY,)),
    Kind("split", Family.NETWORK, "Split", "Cut it off from the rest, both ways.", (_ZONE, _NODES)),
    Kind("cut", Family.NETWORK, "One-way cut", "Drop what one zone sends to it.", _PLACE, (_FROM_ZONE,)),
    _on_links("delay", "Delay", "Delay calls to it, or to every node.", _DELAY, _JITTER),
    _on_links("lose-requests", "Lose requests", "Drop calls before they arrive.", _PROBABILITY, _SEED),
    _on_links("lose-replies", "Lose replies", "Let calls act, and drop the answers.", _PROBABILITY, _SEED),
    Kind("replica-lag", Family.LAG, "Replica lag", "Delay replication to a node.", (_NODE,), (_DELAY,)),
    Kind(
        "index-lag",
        Family.LAG,
        "Index lag",
        "Delay the feed of a global index.",
        settings=(replace(_TABLE, help="The index's table.", required=True), _INDEX, _ONLY_REGION, _DELAY),
        needs_target=False,
    ),
    _on_region("isolate", "Isolate", "It serves, but nothing replicates in or out."),
    _on_region("outage", "Outage", "Its endpoint fails, and nothing leaves it."),
    _on_region("region-lag", "Region lag", "Delay replication into it and out of it.", _DELAY),
    _on_requests(
        "throttle",
        "Throttle",
        "Refuse requests as over their throughput.",
        _ONLY_INDEX,
        _QUEUE,
    ),
    _on_requests("error", "Server error", "Answer 500, and do nothing.", _QUEUE),
    _on_requests("latency", "Latency", "Answer late.", _DELAY, _QUEUE),
    _on_requests("error-after-write", "Error after write", "Let a write land, then answer 500.", _QUEUE),
    _on_requests("conflict", "Transaction conflict", "Refuse as if a transaction held the item."),
    _on_requests("unprocessed", "Unprocessed entries", "Leave part of a batch undone.", _ENTRIES, _QUEUE),
    _on_requests("short-page", "Short page", "End a page early, with a cursor.", _PAGE_ENTRIES, _ONLY_INDEX),
    _on_requests("empty-page", "Empty page", "Answer with no items, and a cursor.", _ONLY_INDEX),
    _on_requests(
        "stale-read", "Stale read", "Answer an eventual read as before the last write.", _ONLY_INDEX
    ),
    _on_requests(
        "late-replication",
        "Late replication",
        "Keep a write to a global table from the other Regions.",
        _DELAY,
    ),
    _on_requests("redeliver", "Redeliver", "Have triggers deliver the batch of a write twice.", _QUEUE),
    _on_sends("duplicate", "Duplicate messages", "Deliver twice each message that is sent to a queue."),
    _on_sends(
        "reorder",
        "Reorder messages",
        "Deliver each message before those that were sent just before it.",
        replace(_DELAY, help="Hold it back this many milliseconds instead.", required=False),
    ),
)
KINDS = {kind.name: kind for kind in _ALL}
DISK_KINDS = ("wipe", "corrupt", "roll-back")
"""These cost a node its copies."""


def kinds_of(*families: Family) -> list[str]:
    return [kind.name for kind in _ALL if kind.family in families]


def describe(body: Mapping[str, Any]) -> str:
    """A fault in a few words that can follow "the", such as "crash of n1"."""
    kind = body["kind"]
    target = _target(body)
    family = KINDS[kind].family if kind in KINDS else None
    if "region" in body and family is not Family.REGION:
        target += f" in Region {body['region']}"
    if "from_zone" in body:
        return f"{kind} from zone {body['from_zone']} to {target}"
    wordings = _DETAILS | ({"entries": "{} to a page"} if kind == "short-page" else {})
    details = [wording.format(body[name]) for name, wording in wordings.items() if body.get(name)]
    if body.get("probability", 1) < 1:
        details.append(f"{100 * body['probability']:g}% of calls")
    is_noun = family is not Family.API and not kind.startswith("lose-")
    noun = _NOUNS.get(kind, kind)
    subject = f"{noun} of {target}" if is_noun else f"{kind} fault on {target}"
    return f"{subject} ({', '.join(details)})" if details else subject


_NOUNS = {"corrupt": "corruption", "isolate": "isolation", "region-lag": "lag"}
_DETAILS = {
    "delay_ms": "{} ms",
    "jitter_ms": "up to {} ms more",
    "period_s": "every {:g} s",
    "entries": "{} of each batch",
    "count": "count {}",
    "pattern": "pattern {}",
    "skip": "skip {}",
    "calls": "calls {}",
    "silent": "silent",
}


def _target(body: Mapping[str, Any]) -> str:
    if "process" in body:
        return "the control database" if body["process"] == "control" else f"the {body['process']} process"
    if "zone" in body:
        return f"zone {body['zone']}"
    if "node" in body or "nodes" in body:
        return ", ".join(body.get("nodes") or [body["node"]])
    if body["kind"] in kinds_of(Family.REGION):
        return f"Region {body['region']}"
    if body["kind"] == "index-lag":
        return f"index {body['index']} of table {body['table']}"
    if body["kind"] not in kinds_of(Family.API):
        return "every node"
    if "queue" in body or "table" not in KINDS[body["kind"]].fields:
        place = f"queue {body['queue']}" if "queue" in body else "every queue"
    elif "table" in body:
        place = f"table {body['table']}"
        place = f"index {body['index']} of {place}" if "index" in body else place
    else:
        hits_queues = "queue" in KINDS[body["kind"]].fields and body["kind"] != "unprocessed"
        names_queues = any("Message" in name for name in body.get("operations", ()))
        place = "every table and queue" if hits_queues or names_queues else "every table"
    place = f"one key of {place}" if "key" in body else place
    return f"{', '.join(body['operations'])} of {place}" if "operations" in body else place


SANDBOX_KINDS = (*kinds_of(Family.API, Family.REGION), "index-lag")
"""A fault of these kinds belongs to a sandbox, and acts only there. The others act on all."""
