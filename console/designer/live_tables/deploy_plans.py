"""What a deploy would do to each table, and what would stop it. Nothing here writes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Self

from console.cluster import runtime
from console.cluster.catalog.tables import entries
from console.designer.live_tables import loaded_samples
from console.designer.live_tables.differences import Difference, Lanes, difference, outline
from console.designer.live_tables.live_keys import LiveKeys, Survey
from console.designer.live_tables.loading import items_in, keys_present
from console.designer.live_tables.recoveries import RecoveryChange, plan_recoveries
from console.designer.live_tables.replicas import ReplicaPlan, plan_replicas, refusals, removals
from console.designer.model.blueprints import Blueprint
from console.designer.model.design import Design, TableDesign
from console.designer.model.documents import to_json
from console.designer.model.problems import repeated_names
from console.designer.model.samples import Samples
from storeengine.capacity.limits import Direction
from storeengine.errors import RequestError, ValidationError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.tables.lookup import check_change
from storeengine.operations.tables.recovery import check_recovery
from storeengine.operations.tables.replication import check_fits


@dataclass(frozen=True, slots=True)
class Step:
    """The part of a plan that is about one table."""

    blueprint: Blueprint
    samples: Samples
    live: Table | None = None
    difference: Difference = field(default_factory=lambda: Difference("create"))
    lanes: Lanes = ()
    present: frozenset[ItemKey] = frozenset()
    """The samples whose keys are taken."""
    deleted: frozenset[ItemKey] = frozenset()
    survey: Survey = field(default_factory=Survey)
    replicas: ReplicaPlan = field(default_factory=ReplicaPlan)

    @classmethod
    def of(cls, blueprint: Blueprint) -> Self:
        samples = Samples.of(blueprint)
        live = next(iter(entries.load(blueprint.design.name)), None)
        if live is None or live.deleting:
            return cls(blueprint, samples, replicas=plan_replicas(blueprint.design, None))
        lanes = {(target.index or None, Direction(target.direction)) for target in live.definition.scaling}
        step = cls(blueprint, samples, live, difference(blueprint.design, live.definition, lanes), lanes)
        if step.difference.action == "replace":
            return replace(step, replicas=plan_replicas(blueprint.design, None))
        step = replace(step, replicas=plan_replicas(blueprint.design, live))
        if step.replicas.calls or step.recoveries():
            step = replace(step, difference=replace(step.difference, action="update"))
        if not live.is_serving:
            raise ValidationError(f"{live.name} is still being created. Deploy once it is ACTIVE.")
        present = frozenset(keys_present(live.name, samples.items))
        deleted = frozenset(loaded_samples.deleted_from(live, present, samples.items.keys() - present))
        return replace(step, present=present, deleted=deleted, survey=step.live_keys.survey())

    @property
    def table(self) -> TableDesign:
        return self.blueprint.design

    def recoveries(self, *, replacing: bool = False) -> list[RecoveryChange]:
        if self.blueprint.engine_table.definition.replication:
            return []
        is_new = replacing or self.difference.action == "replace"
        return list(plan_recoveries(self.table, None if is_new else self.live))

    @property
    def live_keys(self) -> LiveKeys:
        return LiveKeys(self.blueprint, self.samples)

    @property
    def new_samples(self) -> set[ItemKey]:
        return self.samples.items.keys() - self.present - self.deleted

    @property
    def adds_keys(self) -> bool:
        return bool(self.survey.items["missing"]) or (
            not self.survey.is_whole and self.live_keys.has_templates
        )

    @property
    def action(self) -> str:
        is_short = bool(self.survey.items) or self.adds_keys
        return "incomplete" if self.difference.action == "keep" and is_short else self.difference.action

    def describe(self) -> Document:
        changes = [{"text": each.text, "destructive": each.destructive} for each in self.difference.changes]
        if self.live and self.difference.action == "replace":
            changes += [{"text": call.text, "destructive": True} for call in removals(self.live)]
        texts = [call.text for call in self.replicas.calls]
        texts += [f"Set the missing {self.survey.of('missing')}."] if self.survey.items["missing"] else []
        if self.adds_keys and not self.survey.is_whole:
            texts.append(f"Check the items past the first {self.survey.seen:,}, and set missing index keys.")
        changes += [{"text": text, "destructive": False} for text in texts]
        changes += [{"text": each.text, "destructive": each.destructive} for each in self.recoveries()]
        notes = [*self.difference.notes, *self.replicas.notes, *remarks_on(self.survey, with_missing=False)]
        if self.blueprint.engine_table.definition.replication and any(plan_recoveries(self.table, None)):
            notes.append("A leaderless table keeps no history, so it gets no point-in-time recovery.")
        if not self.survey.is_whole and not self.adds_keys:
            notes.append(f"Only the first {self.survey.seen:,} items were compared with the design.")
        return {
            "name": self.table.name,
            "action": self.action,
            "samples": len(self.samples.items),
            "new_samples": len(self.new_samples),
            "deleted_samples": len(self.deleted),
            "different_keys": self.survey.items["different"],
            "changes": changes,
            "notes": notes,
            "obstacles": list(self.obstacles()),
        }

    def obstacles(self, *, replacing: bool = False) -> Iterator[str]:
        """Takes the table's definition through every change, with the engine's own checks."""
        name, node_count = self.table.name, len(runtime.members())
        doing = "Create the table."
        try:
            for each in self.recoveries(replacing=replacing):
                doing = each.text
                check_recovery(self.blueprint.engine_table.definition, each.days)
            doing = "Create the table."
            if self.live and not replacing and self.difference.action != "replace":
                table = _settled(self.live, self.live.definition)
                for change in self.difference.changes:
                    doing = change.text
                    changed = change.applied_to(table)
                    check_change(table.definition, changed, node_count)
                    table = _settled(table, changed)
                yield from refusals(self.replicas.calls, table, self.live, has_items=self._has_items())
                return
            if self.live and self.live.definition.deletion_protection:
                yield f"{name} is protected against deletion."
            check_fits(self.blueprint.engine_table.definition.replication, node_count)
            if self.live:
                yield from refusals(removals(self.live), self.live, self.live, has_items=True)
            calls = plan_replicas(self.table, None).calls
            new = self.blueprint.engine_table
            new = replace(
                new, definition=replace(new.definition, ttl_attribute=self.table.ttl_attribute or None)
            )
            yield from refusals(calls, new, self.live, has_items=False)
        except RequestError as error:
            yield f"{name} would refuse “{doing.removesuffix('.')}”. {error.message.removesuffix('.')}."

    def _has_items(self) -> bool:
        """It matters only for strong consistency, so a plan without replicas reads nothing."""
        return bool(self.replicas.calls) and next(items_in(self.table.name), None) is not None

    def facts(self) -> object:
        """What decides the deploy's effect. Traffic moves the counts of items, so those are left out."""
        return (
            self.live and (self.live.uuid, outline(self.live.definition, self.lanes)),
            sorted(map(repr, self.lanes)),
            [sorted(map(loaded_samples.digest_of, keys)) for keys in (self.present, self.deleted)],
            self.adds_keys,
            self.replicas,
            self.recoveries(),
            self.live and removals(self.live),
        )


@dataclass(frozen=True, slots=True)
class DeployPlan:
    design: Design
    steps: list[Step]

    @classmethod
    def of(cls, design: Design) -> Self:
        if not design.tables:
            raise ValidationError("The design has no table to deploy.")
        for problem in repeated_names("tables", "a table", [table.name for table in design.tables]):
            raise ValidationError(f"The design cannot be deployed. {problem.message}")
        blueprints = [Blueprint.of(table) for table in design.tables]
        for position, blueprint in enumerate(blueprints):
            for fault in blueprint.faults:
                name = blueprint.design.name or position + 1
                raise ValidationError(f"Table {name} cannot be deployed. {fault.message}")
        return cls(design, [Step.of(each) for each in blueprints])

    @property
    def token(self) -> str:
        facts = repr([step.facts() for step in self.steps])
        return sha256(to_json(self.design) + facts.encode()).hexdigest()[:32]

    @property
    def is_done(self) -> bool:
        return not any(
            step.difference.action != "keep" or step.new_samples or step.survey.items["missing"]
            for step in self.steps
        )

    @property
    def warnings(self) -> list[str]:
        return [f"{step.table.name}: {each.message}" for step in self.steps for each in step.samples.problems]

    def describe(self) -> Document:
        return {
            "plan": self.token,
            "tables": [each.describe() for each in self.steps],
            "warnings": self.warnings,
        }


def remarks_on(survey: Survey, *, with_missing: bool = True) -> Iterator[str]:
    if with_missing and survey.items["missing"]:
        yield f"Indexes leave out items that lack their keys: {survey.of('missing')}."
    if survey.items["different"]:
        yield f"Index keys differ from what the templates give: {survey.of('different')}."
    if survey.items["unknown"]:
        yield (
            f"Indexes leave out items that lack their keys: {survey.of('unknown')}. The design cannot make "
            "these, as the items lack the attributes, have them in another type or could be of several "
            "entities."
        )
    if survey.items["surplus"]:
        yield f"Indexes hold items that the design keeps out of them: {survey.of('surplus')}."
    if survey.items["misplaced"]:
        yield (
            f"Keys fit no entity's templates: {survey.of('misplaced')}. A deploy does not move items, so "
            "patterns may miss them."
        )


def _settled(table: Table, definition: TableDefinition) -> Table:
    """As it will be once the engine has built and dropped its indexes."""
    indexes = tuple(replace(each, state="active") for each in definition.live_indexes)
    return replace(table, definition=replace(definition, indexes=indexes), committed_version=table.version)
