"""The event source mappings of a template, as the triggers that they would be here."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from console.designer.formats.conforming import flag
from console.designer.formats.members import as_list, as_map, member
from console.designer.formats.notes import Notes
from console.designer.formats.resources import Resource
from console.designer.formats.stand_ins import StandIn, gap, text_of
from storeengine.items.types import Document

MAX_OFFERS = 100

_NUMBERS = {
    "BatchSize": "batch_size",
    "MaximumBatchingWindowInSeconds": "window_s",
    "MaximumRetryAttempts": "max_retries",
    "MaximumRecordAgeInSeconds": "max_age_s",
    "Timeout": "timeout_s",
}
_ARN = re.compile(r":dynamodb:.*:table/(?P<table>[\w.-]+)/stream/|:sqs:.*:(?P<queue>[\w.-]+)$")
_EVENT_SOURCES = {"DynamoDB": "Stream", "SQS": "Queue"}
_FUNCTIONS = ("AWS::Serverless::Function", "AWS::Lambda::Function")


def offer_those_of_template(
    resources: Sequence[Resource], tables: Mapping[str, str], sections: Document, notes: Notes
) -> None:
    """`tables` has each table's name by its logical id."""
    sources = {_attribute(name, "StreamArn"): {"table": table} for name, table in tables.items()}
    for each in resources:
        if each.type == "AWS::SQS::Queue":
            name = text_of(_property(each, "QueueName"))
            is_fifo = flag(_property(each, "FifoQueue"))
            sources[_attribute(each.name, "Arn")] = {"queue": name or each.name + ".fifo" * bool(is_fifo)}
    for name, function, mapping in _mappings(resources):
        if function is not None:
            shared = member(sections, "Globals", "Function", "Timeout")
            mapping["Timeout"] = _property(function, "Timeout") or function.template.value(shared)
        offer(name, mapping, sources, notes)


def offer(name: str, mapping: Document, sources: Mapping[str, Document], notes: Notes) -> None:
    """`mapping` has CloudFormation's members. `sources` has tables and queues by their stand-in ARNs."""
    arn, notes = mapping.get("EventSourceArn"), notes.about(name)
    source = _source(arn, sources)
    if not source and isinstance(arn, StandIn):
        notes.add(f"Its source depends on {arn.cause}, so it is not offered as a trigger.")
    if not source or len(notes.triggers) == MAX_OFFERS:
        return
    trigger: Document = {"name": re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:80], **source}
    for theirs, ours in _NUMBERS.items():
        if isinstance(value := mapping.get(theirs), StandIn):
            notes.stood_in(theirs, value, None)
        elif re.fullmatch("[0-9]{1,9}", text_of(value)):
            trigger[ours] = int(text_of(value))
    if "queue" in source:
        # Terraform's state has zeros for these.
        trigger = {key: value for key, value in trigger.items() if key not in ("max_retries", "max_age_s")}
    if text_of(mapping.get("StartingPosition")) == "TRIM_HORIZON":
        trigger["start"] = "oldest"
    if flag(mapping.get("BisectBatchOnFunctionError")):
        trigger["bisect"] = True
    if "ReportBatchItemFailures" in as_list(mapping.get("FunctionResponseTypes")):
        trigger["partial_failures"] = True
    if destination := member(mapping, "DestinationConfig", "OnFailure", "Destination"):
        if queue := _source(destination, sources).get("queue"):
            trigger["failure_queue"] = queue
        else:
            notes.left_out("its failure destination", "it is not known to be a queue")
    if filters := _filters(as_list(member(mapping, "FilterCriteria", "Filters")), notes):
        trigger["filters"] = filters
    notes.triggers.append(trigger)


def _mappings(resources: Sequence[Resource]) -> Iterator[tuple[str, Resource | None, Document]]:
    functions = {
        reference: each
        for each in resources
        if each.type in _FUNCTIONS
        for reference in (str(gap(each.name, "")), _attribute(each.name, "Arn"))
    }
    for each in resources:
        if each.type == "AWS::Lambda::EventSourceMapping":
            mapping = dict(as_map(each.get("Properties")))
            yield each.name, functions.get(text_of(mapping.get("FunctionName"))), mapping
        elif each.type == "AWS::Serverless::Function":
            for name, event in as_map(member(each.body, "Properties", "Events")).items():
                if source := _EVENT_SOURCES.get(text_of(member(event, "Type"))):
                    mapping = as_map(each.template.value(member(event, "Properties")))
                    yield f"{each.name}-{name}", each, mapping | {"EventSourceArn": mapping.get(source)}


def _filters(given: list[Any], notes: Notes) -> list[Document]:
    """All or none, as some of them alone would drop records that the others want."""
    patterns = [member(each, "Pattern") for each in given]
    try:
        read = [None if isinstance(one, StandIn) else json.loads(one, parse_constant=str) for one in patterns]
    except (ValueError, TypeError, RecursionError):
        read = [None]
    if all(isinstance(one, dict) for one in read):
        return [as_map(one) for one in read]
    notes.left_out("its filtering", "a pattern is not a known JSON object")
    return []


def _source(arn: Any, sources: Mapping[str, Document]) -> Document:
    found = _ARN.search(text := text_of(arn))
    return sources.get(text) or {
        kind: name for kind, name in (found.groupdict() if found else {}).items() if name
    }


def _property(resource: Resource, name: str) -> Any:
    return resource.template.value(member(resource.body, "Properties", name))


def _attribute(logical_id: str, name: str) -> str:
    """What an Fn::GetAtt is worked out as."""
    return str(gap(f"{logical_id}.{name}", ""))
