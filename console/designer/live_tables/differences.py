"""How a live table differs from its design, and the changes that would make it match."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import astuple, dataclass, replace
from functools import partial
from time import time
from typing import Literal, TypeAlias

from console.designer.model.design import TableDesign
from console.designer.model.tables import create_request, definition_of
from storeengine.capacity.limits import Direction, units_in
from storeengine.items.schema import Index, IndexKeys, KeySchema, Table, TableDefinition, Throughput
from storeengine.items.types import Document
from storeengine.operations.tables.switches import with_stream_view
from storeengine.operations.tables.tags import with_tags
from storeengine.operations.tables.throughput import warm_throughput
from storeengine.operations.tables.updates import UPDATE_TABLE, check_update, updated_definition

Lanes: TypeAlias = Collection[tuple[str | None, Direction]]
"""What auto scaling looks after: the reads or writes of an index, or of the table for None."""
_Owner: TypeAlias = TableDefinition | Index

_UNITS = {Direction.READ: "RCU", Direction.WRITE: "WCU"}


@dataclass(frozen=True, slots=True)
class Change:
    text: str
    applied_to: Callable[[Table], TableDefinition]
    """Raises what the engine would. It does no I/O, so the same function tries a change and makes it."""
    destructive: bool = False


@dataclass(frozen=True, slots=True)
class Difference:
    action: Literal["create", "keep", "update", "replace"]
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()


def difference(table: TableDesign, live: TableDefinition, lanes: Lanes) -> Difference:
    comparison = _Comparison(table, definition_of(table), live, create_request(table), lanes)
    if fixed := tuple(comparison.fixed_at_creation()):
        return Difference("replace", fixed, ("Its auto scaling ends with it.",) if lanes else ())
    changes = tuple(comparison.changes())
    kept = (None, *(index.name for index in comparison.wanted.global_indexes)) if table.capacity else ()
    scaled = [
        f"the {way}s of {name or 'the table'}" for name in kept for way in Direction if (name, way) in lanes
    ]
    notes = (f"Auto scaling goes on setting {', '.join(scaled)}.",) if scaled else ()
    return Difference("update" if changes else "keep", changes, (*notes, *comparison.bottlenecks()))


def outline(table: TableDefinition, lanes: Lanes) -> object:
    """All that somebody can set, without what moves by itself: auto-scaled units, and an index's progress."""

    def capacity(owner: _Owner) -> object:
        return _units(owner, owner.throughput, lanes), owner.max_throughput

    indexes = [
        (each.serial, each.name, each.keys, each.projection, each.included, capacity(each))
        for each in table.live_indexes
    ]
    settings = table.ttl_attribute, table.deletion_protection, table.table_class, table.kms_key
    stream = table.stream and table.stream.serial
    return (
        table.keys,
        capacity(table),
        indexes,
        stream,
        settings,
        table.replication,
        sorted(table.tags.items()),
    )


@dataclass(frozen=True, slots=True)
class _Comparison:
    table: TableDesign
    wanted: TableDefinition
    live: TableDefinition
    request: Document
    lanes: Lanes

    def fixed_at_creation(self) -> Iterator[Change]:
        wanted, live = self.wanted, self.live
        texts = []
        if wanted.keys != live.keys:
            texts.append(f"The key changes from {_keys(live.keys)} to {_keys(wanted.keys)}.")
        if (wanted.replication is None) != (live.replication is None):
            texts.append(f"It becomes a {'leaderless' if wanted.replication else 'leader'} table.")
        texts += [
            f"The local index {each.name} goes."
            for each in _only_in(live.local_indexes, wanted.local_indexes)
        ]
        texts += [
            f"The local index {each.name} is added, {_described(each)}."
            for each in _only_in(wanted.local_indexes, live.local_indexes)
        ]
        return (
            Change(f"{text} That takes a new table, without the items.", lambda _: wanted, True)
            for text in texts
        )

    def changes(self) -> Iterator[Change]:
        """In an order that UpdateTable takes: an index goes before its name or key is used again."""
        wanted, live = self.wanted, self.live
        for index in _only_in(live.global_indexes, wanted.global_indexes):
            deletion = [{"Delete": {"IndexName": index.name}}]
            text = f"Delete the index {index.name}, {_described(index)}. The items stay."
            yield self._update(text, {"GlobalSecondaryIndexUpdates": deletion}, destructive=True)
        if texts := self._capacity()[0]:
            # Auto scaling may move the units that are to stay, so the request is made at the last moment.
            yield Change(
                f"Change the capacity of {', and of '.join(texts)}.",
                lambda now: _updated(replace(self, live=now.definition)._capacity()[1], now),
            )
        for index in _only_in(wanted.global_indexes, live.global_indexes):
            old = next((each for each in live.global_indexes if each.name == index.name), index)
            creation = {
                "AttributeDefinitions": self.request["AttributeDefinitions"],
                "GlobalSecondaryIndexUpdates": [
                    {"Create": self._index_request(index) | self._provision(index, old)}
                ],
            }
            text = f"Create the index {index.name}, {_described(index)}."
            yield self._update(text, creation)
        yield from self._stream()
        yield from self._expiry()
        yield from self._settings()

    def bottlenecks(self) -> Iterator[str]:
        """The design's units suit its own table, which auto scaling may have outgrown."""
        table = self.live.throughput
        if table is None or (None, Direction.WRITE) not in self.lanes:
            return
        for index in _only_in(self.wanted.global_indexes, self.live.global_indexes):
            units = None if (index.name, Direction.WRITE) in self.lanes else index.throughput
            if units and units.write_units < table.write_units:
                yield (
                    f"{index.name} gets {units.write_units:,} WCU and no auto scaling, while the table has "
                    f"scaled to {table.write_units:,}. It may throttle the table's writes."
                )

    def _capacity(self) -> tuple[list[str], Document]:
        """What changes, in words and as an UpdateTable request."""
        wanted, live = self.wanted, self.live
        request: Document = {}
        texts = []
        if shift := self._shift(wanted, live):
            request = {"BillingMode": wanted.billing_mode, **self._provision(wanted, live)}
            ending = ", which ends auto scaling" if self.lanes and not wanted.throughput else ""
            texts.append(f"the table {shift}{ending}")
        kept = {_identity(index): index for index in live.global_indexes}
        for index in wanted.global_indexes:
            if (old := kept.get(_identity(index))) is None:
                continue
            update: Document = {}
            if index.throughput and (shift := self._shift(index, old)):
                update |= self._provision(index, old)
                texts.append(f"{index.name} {shift}")
            asked = self._index_request(index)
            for member in _unmet_limits(asked, index, old):
                update[member] = asked[member]
                texts.append(f"{index.name} to the design's {member}")
            if update:
                updates = request.setdefault("GlobalSecondaryIndexUpdates", [])
                updates.append({"Update": {"IndexName": index.name, **update}})
        return texts, request

    def _shift(self, wanted: _Owner, live: _Owner) -> str | None:
        before, after = (_units(live, each.throughput, self.lanes) for each in (live, wanted))
        return None if before == after else f"from {before} to {after}"

    def _provision(self, wanted: _Owner, live: _Owner) -> Document:
        """The design's units, but for those that auto scaling looks after."""
        if wanted.throughput is None:
            return {}
        scaled = live.throughput or wanted.throughput
        units = {
            f"{way.title()}CapacityUnits": units_in(
                scaled if (_name(live), way) in self.lanes else wanted.throughput, way
            )
            for way in Direction
        }
        return {"ProvisionedThroughput": units}

    def _stream(self) -> Iterator[Change]:
        view = self.live.stream.view if self.live.stream else None
        is_needed = self.live.membership is not None and not self.live.is_strong
        if view != (wanted := self.table.stream or (view if is_needed else None)):
            # One change, so that no write falls between two streams.
            steps = [view and f"Close the stream of {view}.", wanted and f"Start a stream of {wanted}."]
            yield Change(" ".join(filter(None, steps)), partial(with_stream_view, wanted), bool(view))

    def _expiry(self) -> Iterator[Change]:
        old, new = self.live.ttl_attribute, self.table.ttl_attribute or None

        def switch(attribute: str | None, table: Table) -> TableDefinition:
            return replace(table.definition, ttl_attribute=attribute)

        if old and old != new:
            yield Change(f"Stop expiring items by {old}.", partial(switch, None))
        if new and old != new:
            yield Change(
                f"Expire items by {new}. Those past that time are deleted.", partial(switch, new), True
            )

    def _settings(self) -> Iterator[Change]:
        """A setting or tag on which the design is silent stays as it is."""
        wanted, live = self.wanted, self.live
        if (table_class := self.table.table_class) != (live.table_class or "STANDARD"):
            yield self._update(f"Change the table class to {table_class}.", {"TableClass": table_class})
        for member in _unmet_limits(self.request, wanted, live):
            yield self._setting(f"Set {member} as in the design.", member)
        for member, field in (
            ("DeletionProtectionEnabled", "deletion_protection"),
            ("SSESpecification", "kms_key"),
            ("Replication", "replication"),
        ):
            if member in self.request and getattr(wanted, field) != getattr(live, field):
                yield self._setting(f"Set {member} as in the design.", member)
        tags = [tag for tag in self.request.get("Tags") or () if live.tags.get(tag["Key"]) != tag["Value"]]
        if tags:
            names = ", ".join(tag["Key"] for tag in tags)
            yield Change(f"Set the tags {names}.", lambda now: with_tags(now.definition, tags))

    def _setting(self, text: str, member: str) -> Change:
        return self._update(text, {member: self.request[member]})

    def _update(self, text: str, request: Document, *, destructive: bool = False) -> Change:
        return Change(text, partial(_updated, request), destructive)

    def _index_request(self, index: Index) -> Document:
        requests: list[Document] = self.request["GlobalSecondaryIndexes"]
        return next(each for each in requests if each["IndexName"] == index.name)


def _updated(request: Document, table: Table) -> TableDefinition:
    UPDATE_TABLE.validate(request)
    check_update(request)
    return updated_definition(table, request, time())


def _unmet_limits(request: Document, wanted: _Owner, live: _Owner) -> Iterator[str]:
    """A cap that the design leaves out stays, and what is warmer than it asks is warm enough."""
    caps = zip(astuple(wanted.max_throughput), astuple(live.max_throughput), strict=True)
    if any(asked not in (None, held) for asked, held in caps):
        yield "OnDemandThroughput"
    warm = request.get("WarmThroughput") or {}
    if any(
        (warm.get(f"{way.title()}UnitsPerSecond") or 0) > units_in(warm_throughput(live), way)
        for way in Direction
    ):
        yield "WarmThroughput"


def _name(owner: _Owner) -> str | None:
    return owner.name if isinstance(owner, Index) else None


def _identity(index: Index) -> object:
    """What cannot change once an index exists."""
    return index.name, index.keys, index.projection, frozenset(index.included)


def _only_in(these: tuple[Index, ...], others: tuple[Index, ...]) -> list[Index]:
    return [index for index in these if _identity(index) not in map(_identity, others)]


def _keys(keys: KeySchema | IndexKeys) -> str:
    return " and ".join(f"{key.name} ({key.type})" for key in keys.attributes)


def _described(index: Index) -> str:
    return f"on {_keys(index.keys)} with {' '.join([index.projection, ', '.join(index.included)]).strip()}"


def _units(owner: _Owner, throughput: Throughput | None, lanes: Lanes) -> str:
    if throughput is None:
        return "on demand"
    return " and ".join(
        f"auto-scaled {unit}" if (_name(owner), way) in lanes else f"{units_in(throughput, way):,} {unit}"
        for way, unit in _UNITS.items()
    )
