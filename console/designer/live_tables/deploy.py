"""Makes a design's tables real. It does what its plan says, or stops and says how far it got."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from console.cluster import runtime
from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.members import replicas_of
from console.cluster.catalog.tables.models import CatalogEntry
from console.data.tables import directory
from console.designer.formats.recovery import specification
from console.designer.live_tables import loaded_samples
from console.designer.live_tables.deploy_plans import DeployPlan, Step, remarks_on
from console.designer.live_tables.differences import Change, outline
from console.designer.live_tables.live_keys import Gap
from console.designer.live_tables.loading import (
    load_items,
    wait_for_entries,
    wait_until_active,
    wait_until_gone,
)
from console.designer.live_tables.replicas import ReplicaCall, plan_replicas, removals
from console.designer.model.design import Design
from console.designer.model.tables import create_request
from storeengine import regions
from storeengine.errors import RequestError, ResourceInUseError, ValidationError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.tables.lookup import change_table


@dataclass(frozen=True, slots=True)
class Consent:
    update: bool = False
    replace: Collection[str] = ()
    overwrite: bool = False
    reload: bool = False
    rekey: bool = False
    plan: str | None = None
    """The token of the preview that this consents to."""


def deploy(design: Design, consent: Consent) -> Document:
    """Every table is checked before any is touched. A deploy that stops midway can be repeated."""
    plan = DeployPlan.of(design)
    _check(plan, consent)
    run = _Run(consent, warnings=plan.warnings)
    try:
        for step in plan.steps:
            run.take(step)
    except RequestError as error:
        done = " ".join(["Done so far:", *run.done]) if run.done else "Nothing was done before that."
        error.message = f"The deploy stopped at “{run.doing}” {error.message.removesuffix('.')}. {done}"
        error.fields |= {"done": run.done, "stopped_at": run.doing}
        raise
    return {
        "tables": [step.table.name for step in plan.steps],
        "done": run.done,
        "loaded": run.loaded,
        "skipped": sum(len(step.samples.items) for step in plan.steps) - run.loaded - run.deleted,
        "deleted": run.deleted,
        "warnings": run.warnings,
    }


def _check(plan: DeployPlan, consent: Consent) -> None:
    for name in sorted(set(consent.replace) - {step.table.name for step in plan.steps}):
        raise ValidationError(f"The design has no table named {name} to replace.")
    if refusals := list(_refusals(plan, consent)):
        raise ResourceInUseError(" ".join(["Nothing was deployed.", *refusals]), **plan.describe())


def _refusals(plan: DeployPlan, consent: Consent) -> Iterator[str]:
    # With nothing left to do, this is a repeat of a call whose reply was lost.
    is_idle = plan.is_done and not (consent.replace or consent.overwrite or consent.reload or consent.rekey)
    if consent.plan not in (None, plan.token) and not is_idle:
        yield "The design, a table or its items have changed since the plan was shown."
        return
    for step in plan.steps:
        name, action = step.table.name, step.difference.action
        if action == "replace" and name not in consent.replace:
            yield f"{name} exists, and can only match the design if it is replaced, losing its items."
        elif action == "update" and not consent.update and name not in consent.replace:
            yield f"{name} exists and differs from the design. Ask to update it."
        yield from step.obstacles(replacing=name in consent.replace)
    added = sum(step.live is None for step in plan.steps)
    if added and CatalogEntry.objects.count() + added > entries.MAX_TABLES:
        yield f"There is a limit of {entries.MAX_TABLES} tables."


@dataclass(slots=True)
class _Run:
    consent: Consent
    warnings: list[str]
    done: list[str] = field(default_factory=list)
    doing: str = ""
    loaded: int = 0
    deleted: int = 0

    def take(self, step: Step) -> None:
        if step.live is None or step.table.name in self.consent.replace:
            self._create(step)
            self._replicate(step, None)
            self._load(step, step.samples.items.keys())
            counts = {index: len(rows) for index, rows in step.samples.rows.items() if index}
            wait_for_entries(step.table.name, counts)
            return
        expected = step.live
        self._wait(step, expected)
        for change in step.difference.changes:
            with self._act(step, change.text):
                expected = self._change(step, change, expected)
            self._wait(step, expected)
        # A change of the table may have replaced overrides, so the replicas are compared again.
        self._replicate(step, directory.identify(step.table.name))
        keys = set(step.samples.items) if self.consent.overwrite else step.new_samples
        keys |= step.deleted if self.consent.reload else set()
        self.deleted += len(step.deleted - keys)
        self._load(step, keys)
        self._mend(step)

    def _create(self, step: Step) -> None:
        name = step.table.name
        if step.live:
            self.doing = f"{name}: Delete the table, with its items."
            _check_unchanged(step, step.live, next(iter(entries.load(name)), None))
            self._call(step, removals(step.live))
            with self._act(step, "Delete the table, with its items."):
                directory.delete(name)
        with self._act(step, "Create the table."):
            wait_until_gone(name)
            runtime.call("CreateTable", create_request(step.table))
        self._wait(step, None)
        if attribute := step.table.ttl_attribute:
            with self._act(step, f"Expire items by {attribute}."):
                directory.set_time_to_live(name, {"Enabled": True, "AttributeName": attribute})

    def _replicate(self, step: Step, live: Table | None) -> None:
        plan = plan_replicas(step.table, live)
        self._call(step, plan.calls)
        self.warnings += [f"{step.table.name}: {note}" for note in plan.notes]
        self._recover(step, is_new=live is None)

    def _recover(self, step: Step, *, is_new: bool) -> None:
        name = step.table.name
        # A Region that the design names may have got no replica.
        places = {region_list.name_of(one.region): one for one in replicas_of(directory.identify(name))}
        for change in step.recoveries(replacing=is_new):
            if replica := places.get(change.region):
                with self._act(step, change.text), regions.place_of(replica):
                    directory.set_recovery(name, specification(change.days))
                    wait_until_active(name)

    def _call(self, step: Step, calls: Sequence[ReplicaCall]) -> None:
        for call in calls:
            with self._act(step, call.text):
                directory.update(step.table.name, call.request)
            self._wait(step, None)

    def _change(self, step: Step, change: Change, expected: Table) -> Table:
        def checked(table: Table) -> TableDefinition:
            # The table's row is locked here, so nobody gets in between the look and the change.
            _check_unchanged(step, expected, table)
            return change.applied_to(table)

        async def apply(context: Context) -> Table:
            return await change_table(context, step.table.name, checked)

        return runtime.run(lambda cluster: cluster.operations.serve(apply))

    def _wait(self, step: Step, expected: Table | None) -> None:
        self.doing = f"{step.table.name}: Wait until it is ACTIVE."
        table = wait_until_active(step.table.name)
        if expected:
            _check_unchanged(step, expected, table)

    def _load(self, step: Step, keys: Collection[ItemKey]) -> None:
        name, samples = step.table.name, step.samples.items
        is_new = step.live is None or name in self.consent.replace
        loaded_samples.remember(name, () if is_new else step.present | step.deleted)
        self.doing = f"{name}: Load the samples."
        written: list[ItemKey] = []
        try:
            items = {key: item for key, (_, item) in samples.items() if key in keys}
            load_items(name, items, written.append, overwrite=self.consent.overwrite)
        finally:
            loaded_samples.remember(name, written)
            self.loaded += len(written)
            self._tally(step, "Load", len(written), "sample")

    def _mend(self, step: Step) -> None:
        name = step.table.name
        wanted: set[Gap] = {"missing"} if step.adds_keys and self.consent.update else set()
        wanted |= {"different"} if step.survey.items["different"] and self.consent.rekey else set()
        self.doing = f"{name}: Set index keys."
        written: Counter[str] = Counter()
        try:
            if wanted:
                step.live_keys.mend(wanted, lambda: written.update([name]))
        finally:
            self._tally(step, "Set index keys in", written[name], "item")
        if step.survey.items:
            self.warnings += [f"{name}: {each}" for each in remarks_on(step.live_keys.survey())]

    def _tally(self, step: Step, verb: str, count: int, noun: str) -> None:
        if count:
            self.done.append(f"{step.table.name}: {verb} {count:,} {noun}{'s' * (count != 1)}.")

    @contextmanager
    def _act(self, step: Step, text: str) -> Iterator[None]:
        self.doing = f"{step.table.name}: {text}"
        yield
        self.done.append(self.doing)


def _check_unchanged(step: Step, expected: Table, table: Table | None) -> None:
    def facts(one: Table) -> object:
        return one.uuid, outline(one.definition, step.lanes)

    if table is None or facts(table) != facts(expected):
        raise ResourceInUseError(f"Somebody else has changed {step.table.name} since the plan was made.")
