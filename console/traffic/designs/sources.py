"""Gathers what a design is drafted from: recent traffic or a recording, and the live tables."""

from collections.abc import Sequence
from dataclasses import replace
from time import time

from console.data.tables import directory
from console.designer.live_tables.as_designs import live_table, remember_samples
from console.designer.model.design import Design
from console.traffic.designs.busy_keys import busy_keys
from console.traffic.designs.drafting.draft import Draft, KnownTable, draft, tables_used
from console.traffic.model.seen import Seen
from console.traffic.patterns.windows import DEFAULT_S, Window, of_table, recent_samples
from console.traffic.recordings.models import Recording
from console.traffic.recordings.reading import contents_of
from storeengine.capacity.bill import MONTH_S
from storeengine.errors import ResourceNotFoundError, ValidationError


def design_of_table(name: str) -> Design:
    return of_recent_traffic(DEFAULT_S, name).design


def of_recent_traffic(seconds: int, table: str | None = None, application: str | None = None) -> Draft:
    window = Window.of(recent_samples(seconds, application), table)
    patterns = of_table(window.patterns, table)
    if table and not tables_used(patterns):
        directory.identify(table)
    origin = f"Made from {_requests(patterns)} in {window.seconds:,} s."
    tables = _tables([table] if table else tables_used(patterns), time() - seconds, time())
    origin = origin if patterns else "The table has had no requests lately, so there are no patterns."
    return _remembered(
        draft(table or application or "Traffic", origin, patterns, window.seconds, tables), tables
    )


def of_recording(recording: Recording, runs_a_month: float | None = None) -> Draft:
    contents = contents_of(recording)
    seconds, pace = float(contents.busy_s), f"at the pace of its {contents.busy_s:,} busy s"
    if runs_a_month:
        seconds, pace = MONTH_S / runs_a_month, f"run {runs_a_month:,.10g} times a month"
    elif recording.is_uploaded:
        pace = "run once a second, as a file holds no times"
    origin = f"Made from the {_requests(contents.patterns)} of {recording}, {pace}."
    until = recording.ended_at.timestamp() if recording.ended_at else time()
    tables = _tables(tables_used(contents.patterns), recording.started_at.timestamp(), until)
    if recording.is_uploaded:
        # What the meter counted while it was uploaded was other traffic.
        tables = {name: known and replace(known, busy_keys=None) for name, known in tables.items()}
    return _remembered(draft(str(recording), origin, contents.patterns, seconds, tables), tables)


def _requests(patterns: Sequence[Seen]) -> str:
    calls = sum(seen.counts.calls for seen in patterns)
    return f"{calls:,} {'request' if calls == 1 else 'requests'}"


def _tables(names: list[str], since: float, until: float) -> dict[str, KnownTable | None]:
    if not names:
        raise ValidationError(
            "No request has read or written a table, so there is nothing to make a design of."
        )
    return {name: _known(name, since, until) for name in names}


def _known(name: str, since: float, until: float) -> KnownTable | None:
    try:
        # Before its items are read, which the meter counts too.
        keys = busy_keys(directory.identify(name), since, until)
        return KnownTable(*live_table(name), keys)
    except ResourceNotFoundError:
        return None


def _remembered(made: Draft, tables: dict[str, KnownTable | None]) -> Draft:
    for table, known in zip(made.design.tables, tables.values(), strict=True):
        if known:
            remember_samples(table)
    return made
