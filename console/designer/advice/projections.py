"""Advice on what indexes hold."""

from collections.abc import Collection, Iterator

from console.designer.advice.findings import Finding, Subject, Use, listed
from console.designer.model.edits import Edit
from storeengine.items.indexes import projected_names
from storeengine.items.schema import Index, ProjectionType
from storeengine.operations.tables.indexes import MAX_INCLUDED_PER_INDEX, MAX_INCLUDED_PER_TABLE


def smallest_projection(
    subject: Subject, key_names: Collection[str], readers: list[Use], beside: Collection[str] = ()
) -> tuple[ProjectionType, tuple[str, ...]]:
    """For an index with these keys. A reader that names no attributes needs whole items."""
    keys = {*key_names, *(key.name for key in subject.definition.keys.attributes)}
    needed = {*beside, *(name for use in readers for name in use.plan.needed)} - keys
    room = (
        MAX_INCLUDED_PER_TABLE
        - sum(len(index.included) for index in subject.definition.indexes)
        + len(beside)
    )
    if len(needed) > min(MAX_INCLUDED_PER_INDEX, room) or not all(use.plan.named for use in readers):
        return "ALL", ()
    return "INCLUDE" if needed else "KEYS_ONLY", tuple(sorted(needed))


def missing_attributes(subject: Subject) -> Iterator[Finding]:
    for index in subject.definition.indexes:
        for use in subject.readers_of(index):
            if not (lacking := use.plan.source.lacks(sorted(use.plan.needed))):
                continue
            projection = smallest_projection(subject, _key_names(index), [use], beside=index.included)
            label = "Project ALL" if projection[0] == "ALL" else f"Project {listed(lacking)}"
            path, edits = use.path, _projecting(subject, index, *projection)
            if index.is_global:
                title = f"{index.name} does not project {listed(lacking)}"
                reason = f"{use.name} needs more, and a global index cannot fetch it from the table."
                yield Finding("not_projected", "error", path, title, reason, label, edits)
            else:
                fetched_units = sum(read.units for read in use.work.reads if read.index is None)
                title = f"{index.name} must fetch {listed(lacking)}"
                reason = (
                    f"For {use.name}, each item is read again from the table and rounded up on its own. "
                    f"That is {fetched_units:,g} of its {use.work.read_units:,g} read units a call."
                )
                yield Finding("lsi_fetch", "warning", path, title, reason, label, edits)


def wide_projections(subject: Subject) -> Iterator[Finding]:
    for index in subject.definition.indexes:
        readers = subject.readers_of(index)
        if not readers or any(use.plan.source.lacks(use.plan.needed) for use in readers):
            continue
        projection, included = smallest_projection(subject, _key_names(index), readers)
        stored = {name for specimen in subject.held_by(index) for name in specimen.sizes}
        held = stored & (projected_names(subject.definition.keys, index) or stored)
        spare = held - {
            *included,
            *_key_names(index),
            *(key.name for key in subject.definition.keys.attributes),
        }
        if projection != "ALL" and spare:
            yield Finding(
                "smaller_projection",
                "saving",
                subject.path_of(index),
                f"{index.name} projects more than its patterns need",
                f"No pattern reads {listed(spare)} from it. What an index holds is stored twice, read "
                "with every entry, and written again whenever it changes.",
                f"Project only {listed(included)}" if included else "Project KEYS_ONLY",
                _projecting(subject, index, projection, included),
            )


def unused_indexes(subject: Subject) -> Iterator[Finding]:
    """Until a table has a pattern, nothing is known of how it is used."""
    patterns = [each for each in subject.design.patterns if subject.design.table_of(each) is subject.table]
    for index in subject.definition.indexes if patterns else ():
        if all(pattern.index_name != index.name for pattern in patterns):
            others = tuple(each for each in subject.table.indexes if each.name != index.name)
            yield Finding(
                "unused_index",
                "saving",
                subject.path_of(index),
                f"No pattern reads {index.name}",
                "An index is paid for in storage and in the writes that keep it up to date, read or not.",
                f"Remove {index.name}",
                (Edit((*subject.path, "indexes"), others),),
            )


def _key_names(index: Index) -> list[str]:
    return [key.name for key in index.keys.attributes]


def _projecting(
    subject: Subject, index: Index, projection: str, included: tuple[str, ...]
) -> tuple[Edit, ...]:
    path = subject.path_of(index)
    return Edit((*path, "projection"), projection), Edit((*path, "included"), included)
