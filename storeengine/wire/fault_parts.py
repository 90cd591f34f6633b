"""What a request touches, in the terms by which API faults are aimed."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from storeengine import traces
from storeengine.errors import RequestError
from storeengine.faults.rules import Part
from storeengine.items.schema import Index, Table
from storeengine.items.types import Document
from storeengine.operations.partiql.selects import SelectPlan
from storeengine.operations.plans.reads import GetPlan
from storeengine.operations.plans.writes import WritePlan
from storeengine.operations.queries.pages import QueryPlan, ScanPlan
from storeengine.operations.requests.arns import table_and_stream
from storeengine.operations.requests.parameters import table_name
from storeengine.operations.streams.stream_names import ShardIterator, StreamName
from storeengine.wire.fault_rules import READS, WRITES, key_trait, table_traits

_TABLE_MEMBERS: dict[str, Callable[[str], str]] = {
    "TableName": table_name,
    "ResourceArn": lambda arn: table_and_stream(arn)[0],
    "StreamArn": lambda arn: StreamName.parse(arn).table_name,
    "ShardIterator": lambda text: ShardIterator.decode(text).stream.table_name,
}

Access = GetPlan | WritePlan | QueryPlan | ScanPlan


def specs_by_plan() -> dict[int, object]:
    """What the current request asked for, by the identity of each plan that was made of it."""
    return {id(plan): spec for spec, plan in trace.planned.values()} if (trace := traces.current()) else {}


def accesses_of(plan: object) -> Iterator[Access]:
    if isinstance(plan, SelectPlan):
        yield from plan.reads.values()
    elif isinstance(plan, Access):
        yield plan
    else:
        raise TypeError(f"Faults cannot tell what a {type(plan).__name__} touches")


def index_of(access: Access) -> Index | None:
    return access.reader.source.index if isinstance(access, QueryPlan | ScanPlan) else None


def part_of(operation: str, access: Access) -> Part:
    table: Table = access.table
    values: tuple[bytes, ...] = ()
    if isinstance(access, GetPlan | WritePlan):
        values = (access.key.partition, access.key.sort)
    elif isinstance(access, QueryPlan) and index_of(access) is None:
        values = (access.partition,)
    pairs = zip(table.definition.keys.attributes, values, strict=False)
    key = frozenset(key_trait(attribute.name, attribute.type, value) for attribute, value in pairs)
    is_write = isinstance(access, WritePlan)
    # A global index that is short of capacity holds back every write to its table.
    indexes = table.definition.global_indexes if is_write else [index_of(access)]
    traits = table_traits(table.name) | key | {("index", index.name) for index in indexes if index}
    return Part(operation, WRITES if is_write else READS, traits)


def named_table(request: Document) -> str | None:
    """The table of a request that is not for items, and that has not been validated."""
    for member, read_name in _TABLE_MEMBERS.items():
        if isinstance(request.get(member), str):
            with suppress(RequestError):
                return read_name(request[member])
    return None
