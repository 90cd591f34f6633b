"""Which settings the replicas of a global table share.

Each replica holds all of its own settings. An override is only a value that differs from another's, so a
change reaches the others value by value, and leaves alone what it did not touch.
"""

from dataclasses import replace
from typing import TypeVar

from storeengine.items.scaling import watching_anew
from storeengine.items.schema import Index, MaxThroughput, TableDefinition, Throughput, ThroughputHistory
from storeengine.operations.tables.scaling import live_targets, with_shared_scaling
from storeengine.operations.tables.settings import DEFAULT_KMS_KEY

_SHARED = ("on_demand_switches", "ttl_attribute")
_TOUCHED_WITH_THE_CLASS = ("table_class", "table_class_changed_at")

_Owner = TypeVar("_Owner", TableDefinition, Index)
_Units = TypeVar("_Units", Throughput, MaxThroughput)


def replica_of(source: TableDefinition, now: float, *, is_strong: bool = False) -> TableDefinition:
    """A new replica. Its indexes are fed as it is filled. A strong table's streams are each Region's own."""
    indexes = (replace(one, state="active", history=ThroughputHistory()) for one in source.live_indexes)
    stream = None if is_strong else source.stream
    return TableDefinition(
        source.name,
        source.keys,
        throughput=source.throughput,
        max_throughput=source.max_throughput,
        warm_throughput=source.warm_throughput,
        indexes=tuple(indexes),
        streams=(replace(stream, enabled_at=round(now, 3), is_settled=False),) if stream else (),
        last_serial=source.last_serial,
        tags={key: value for key, value in source.tags.items() if key.startswith("ringside:")},
        table_class=source.table_class,
        kms_key=source.kms_key and DEFAULT_KMS_KEY,
        scaling=watching_anew((replace(target, tags={}) for target in live_targets(source)), now),
        **{name: getattr(source, name) for name in _SHARED},
    )


def witness_of(source: TableDefinition) -> TableDefinition:
    return TableDefinition(source.name, source.keys)


def following(peer: TableDefinition, old: TableDefinition, new: TableDefinition) -> TableDefinition:
    """A peer's definition, once another member's has changed from `old` to `new`."""
    if peer.is_witness:
        return peer
    changed = [name for name in _SHARED if getattr(old, name) != getattr(new, name)]
    changed += _TOUCHED_WITH_THE_CLASS if old.table_class != new.table_class else ()
    peer = replace(_with_capacity(peer, old, new), **{name: getattr(new, name) for name in changed})
    peer = with_shared_scaling(peer, old, new)
    if (old.kms_key is None) != (new.kms_key is None):
        # A key belongs to one Region.
        peer = replace(peer, kms_key=new.kms_key and DEFAULT_KMS_KEY)
    before, after = ({index.name: index for index in one.global_indexes} for one in (old, new))
    indexes = [_following(index, before.get(index.name), after.get(index.name)) for index in peer.indexes]
    added = [index for name, index in after.items() if name not in before]
    indexes += [replace(index, serial=peer.last_serial + number) for number, index in enumerate(added, 1)]
    return replace(peer, indexes=tuple(indexes), last_serial=peer.last_serial + len(added))


def _following(own: Index, old: Index | None, new: Index | None) -> Index:
    if old is None or own.state == "deleting":
        return own
    return replace(own, state="deleting") if new is None else _with_capacity(own, old, new)


def _with_capacity(own: _Owner, old: _Owner, new: _Owner) -> _Owner:
    if own.throughput and old.throughput and new.throughput:
        units: Throughput | None = _moved(own.throughput, old.throughput, new.throughput)
    else:
        units = new.throughput
    caps = MaxThroughput() if units else _moved(own.max_throughput, old.max_throughput, new.max_throughput)
    # Setting the units also notes how warm they were, which is no change of the peer's.
    is_warmed = old.warm_throughput != new.warm_throughput and (
        units != own.throughput or old.throughput == new.throughput
    )
    return replace(
        own,
        throughput=units,
        max_throughput=caps,
        warm_throughput=new.warm_throughput if is_warmed else own.warm_throughput,
        history=own.history if units == own.throughput else new.history,
    )


def _moved(own: _Units, old: _Units, new: _Units) -> _Units:
    sides = (side for side in ("read_units", "write_units") if getattr(old, side) != getattr(new, side))
    return replace(own, **{side: getattr(new, side) for side in sides})
