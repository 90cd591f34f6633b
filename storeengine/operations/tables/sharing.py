"""Which settings the replicas of a global table share."""

from dataclasses import replace

from storeengine.items.schema import Index, TableDefinition

_SHARED = (
    "throughput",
    "max_throughput",
    "warm_throughput",
    "on_demand_switches",
    "ttl_attribute",
    "kms_key",
    "table_class",
)
_SHARED_OF_INDEX = ("throughput", "max_throughput", "warm_throughput")


def replica_of(source: TableDefinition, now: float) -> TableDefinition:
    """A new replica. Its indexes are fed as it is filled."""
    indexes = tuple(replace(index, state="active") for index in source.live_indexes)
    streams = (replace(source.stream, enabled_at=round(now, 3), is_settled=False),) if source.stream else ()
    return TableDefinition(
        source.name,
        source.keys,
        indexes=indexes,
        streams=streams,
        last_serial=source.last_serial,
        tags={key: value for key, value in source.tags.items() if key.startswith("ringside:")},
        **{name: getattr(source, name) for name in _SHARED},
    )


def following(peer: TableDefinition, old: TableDefinition, new: TableDefinition) -> TableDefinition:
    """A peer's definition, once another member's has changed from `old` to `new`."""
    peer = replace(
        peer, **{name: getattr(new, name) for name in _SHARED if getattr(old, name) != getattr(new, name)}
    )
    before, after = ({index.name: index for index in one.global_indexes} for one in (old, new))
    indexes = [_following(index, before.get(index.name), after.get(index.name)) for index in peer.indexes]
    added = [index for name, index in after.items() if name not in before]
    indexes += [replace(index, serial=peer.last_serial + number) for number, index in enumerate(added, 1)]
    return replace(peer, indexes=tuple(indexes), last_serial=peer.last_serial + len(added))


def _following(own: Index, old: Index | None, new: Index | None) -> Index:
    if old is None or own.state == "deleting":
        return own
    if new is None:
        return replace(own, state="deleting")
    changed = (name for name in _SHARED_OF_INDEX if getattr(old, name) != getattr(new, name))
    return replace(own, **{name: getattr(new, name) for name in changed})
