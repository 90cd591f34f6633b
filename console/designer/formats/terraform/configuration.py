"""The resources that a configuration would make, with its variables' defaults."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from console.common.files.errors import FileError
from console.designer.formats.members import as_map, member
from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import Effort, StandIn, gap
from console.designer.formats.terraform import table_module
from console.designer.formats.terraform.expressions import Namespace, Scope
from console.designer.formats.terraform.instances import READ_TYPES, TABLE_TYPE, Instance, table_outputs
from console.designer.formats.terraform.syntax import Block, Json, Node, bare_name, parse_expression, word
from console.designer.formats.terraform.values import (
    Attributes,
    ExpressionError,
    Members,
    after_apply,
    derived,
    pairs_of,
    to_list,
    to_text,
    to_whole,
    unknowns_in,
)
from console.designer.formats.terraform.variable_types import converted
from storeengine.items.types import Document

_LABELS = {"resource": 2, "module": 1, "variable": 1}
_ALIAS = re.compile(r"\baws\.([\w-]+)")
_META = ("count", "for_each", "provider", "providers", "depends_on", "source", "version")
_META_BLOCKS = ("provisioner", "connection", "timeouts")


class Configuration:
    """The arguments of `file` itself are values for its variables."""

    def __init__(self, file: Block, notes: Notes) -> None:
        self._file, self._notes = file, notes
        self._scope = Scope(self._root, Effort())
        self._known: Document = {}
        self._doubts: dict[str, StandIn] = {}
        """By resource, its count or for_each if that is not known."""
        self._blocks: dict[str, Block] = {}
        self._locals: dict[str, Node | Json] = {}
        for block in file.blocks:
            if block.type == "locals":
                for name, node in block.arguments.items():
                    _declare(self._locals, name, node, f"local.{name}")
            elif _LABELS.get(block.type) == len(block.labels):
                address = ".".join(block.labels if block.type == "resource" else (block.type, *block.labels))
                _declare(self._blocks, address, block, address)

    def instances(self) -> Iterator[Instance]:
        for address, block in self._blocks.items():
            notes = self._notes.about(address)
            if block.type == "resource" and address.startswith(READ_TYPES):
                for each in self._copies(address, notes):
                    yield Instance(each.address, block.labels[0], self._with_provider(each, block))
            elif block.type == "module" and self._is_table_module(block):
                for each in self._copies(address, notes):
                    inputs = self._with_provider(each, block)
                    yield from table_module.instances(each.address, inputs, self._notes.about(each.address))
            elif block.type == "module" and not self._source(block).startswith("terraform-aws-modules/"):
                notes.add("Any tables of this module are not read, as its files are elsewhere.")

    def _copies(self, address: str, notes: Notes) -> list[Attributes]:
        found = self._resource(address)
        if isinstance(found, StandIn):
            notes.stood_in("The resource", found, None)
            return []
        if address in self._doubts:
            notes.add(
                f"How many there are depends on {self._doubts[address].cause}, so one is imported.",
                guesses_capacity=True,
            )
        if (
            not found
            and address.startswith((f"{TABLE_TYPE}.", "module."))
            and not isinstance(found, Attributes)
        ):
            notes.add("Its count or for_each gives none with these variables, so it is left out.")
        return [found] if isinstance(found, Attributes) else [each for _, each in pairs_of(found)]

    def _root(self, name: str) -> Any:
        match name:
            case "var":
                return Namespace(lambda each: self._once(f"var.{each}", partial(self._variable, each)))
            case "local":
                return Namespace(lambda each: self._once(f"local.{each}", partial(self._local, each)))
            case "data":
                return Namespace(lambda kind: Namespace(lambda each: after_apply(f"data.{kind}.{each}")))
            case "terraform" | "path":
                return Namespace(
                    lambda each: after_apply(f"{name}.{each}", "default" if each == "workspace" else None)
                )
        return Namespace(lambda each: self._resource(f"{name}.{each}"))

    def _once(self, name: str, work_out: Callable[[], Any]) -> Any:
        if name not in self._known:
            self._known[name] = gap(name, f"{name} (which refers to itself)")
            self._known[name] = _or_unknown(name, work_out)
        return self._known[name]

    def _variable(self, name: str) -> Any:
        block = self._blocks.get(f"variable.{name}")
        arguments = block.arguments if block else {}
        node = self._file.arguments.get(name) or arguments.get("default")
        if node is None:
            return gap(name, f"var.{name} (which has no {'default' if block else 'value here'})")
        value = (
            self._scope.of_json(node.value, is_literal=True)
            if isinstance(node, Json)
            else self._scope.value(node)
        )
        kind = arguments.get("type")
        if isinstance(kind, Json):
            kind = parse_expression(str(kind.value))
        return converted(value, kind, self._scope) if kind else value

    def _local(self, name: str) -> Any:
        if name not in self._locals:
            return gap(name, f"local.{name} (which is not declared here)")
        return self._scope.value(self._locals[name])

    def _resource(self, address: str) -> Any:
        block = self._blocks.get(address)
        if block is None:
            return gap(address.partition(".")[2], f"{address} (which is not declared here)")
        if block.type == "module" and not self._is_table_module(block):
            return after_apply(address)
        return self._once(address, partial(self._repeated, address, block))

    def _repeated(self, address: str, block: Block) -> Any:
        def copy(suffix: str, names: Document) -> Attributes:
            values = self._body(block, self._scope.binding(names), _META)
            if block.type == "module":
                values |= table_module.outputs(address + suffix, values)
            elif block.labels[0] == TABLE_TYPE:
                values |= table_outputs(address + suffix, values.get("name"))
            elif block.labels[0] == "aws_sqs_queue" and values.get("name"):
                arn = f"arn:aws:sqs:us-east-1:000000000000:{values['name']}"
                values["arn"] = after_apply(f"{address}{suffix}.arn", arn)
            return Attributes(address + suffix, values)

        how = next((name for name in ("count", "for_each") if name in block.arguments), None)
        if how is None:
            return copy("", {})
        given = self._argument(how, block.arguments[how], self._scope)
        if isinstance(given, list) and (unknown := [each for each in given if isinstance(each, StandIn)]):
            given = derived(unknown)
        if isinstance(given, StandIn):
            self._doubts[address] = given
        if how == "count":
            count = 1 if isinstance(given, StandIn) else to_whole(given)
            return [copy(f"[{n}]", {"count": {"index": Decimal(n)}}) for n in range(count)]
        if isinstance(given, StandIn):
            key = StandIn("key", given.causes, "${Key}")
            return {key: copy("", {"each": {"key": key, "value": derived([given])}})}
        given = given if isinstance(given, dict) else Members.of(to_list(given))
        pairs = [(to_text(key), each) for key, each in pairs_of(given)]
        return {key: copy(f'["{key}"]', {"each": {"key": key, "value": each}}) for key, each in pairs}

    def _body(self, block: Block, scope: Scope, but: tuple[str, ...] = ()) -> Document:
        scope.effort.spend(None)
        values = {
            name: self._argument(name, node, scope)
            for name, node in block.arguments.items()
            if name not in but
        }
        for inner in block.blocks:
            if inner.type == "dynamic" and inner.labels:
                name = inner.labels[0]
                found = _or_unknown(f"dynamic {name}", partial(self._dynamic, inner, scope))
            elif inner.type in _META_BLOCKS:
                continue
            else:
                name, found = inner.type, self._body(inner, scope, ("ignore_changes", "replace_triggered_by"))
            values[name] = [*_listed(values.get(name)), *_listed(found)]
        return values

    def _dynamic(self, block: Block, scope: Scope) -> Any:
        contents = [each for each in block.blocks if each.type == "content"]
        if "for_each" not in block.arguments or len(contents) != 1:
            raise ExpressionError("it needs a for_each and one content")
        if isinstance(given := scope.value(block.arguments["for_each"]), StandIn):
            return given
        iterator = block.arguments.get("iterator", Json(block.labels[0]))
        name = str(iterator.value if isinstance(iterator, Json) else bare_name(iterator))
        scopes = (scope.binding({name: {"key": key, "value": each}}) for key, each in pairs_of(given))
        return [self._body(contents[0], each) for each in scopes]

    def _argument(self, name: str, node: Node | Json, scope: Scope) -> Any:
        value = _or_unknown(name, partial(scope.value, node))
        # Values share their parts, so only a walk tells how large one is.
        list(unknowns_in(value, scope.effort))
        return value

    def _source(self, module: Block) -> str:
        return str(self._argument("source", module.arguments.get("source", Json("")), self._scope))

    def _is_table_module(self, module: Block) -> bool:
        return bool(table_module.SOURCE.search(self._source(module)))

    def _with_provider(self, values: Attributes, block: Block) -> Document:
        """With the Region and the default tags of its provider."""
        given = block.arguments.get("provider") or block.arguments.get("providers") or Json("aws")
        named = _ALIAS.search(str(given.value) if isinstance(given, Json) else word(given))
        alias = named[1] if named else ""
        provider = self._once(f"provider.{alias}", partial(self._provider, alias))
        found = dict(values)
        if isinstance(region := member(provider, "region"), str) and not isinstance(region, StandIn):
            found.setdefault("region", region)
        for defaults in _listed(member(provider, "default_tags")):
            found["default_tags"] = (
                defaults if isinstance(defaults, StandIn) else as_map(defaults).get("tags")
            )
        return found

    def _provider(self, alias: str) -> Document:
        for block in self._file.blocks:
            is_aws = (block.type, block.labels) == ("provider", ("aws",))
            if is_aws and ((values := self._body(block, self._scope)).get("alias") or "") == alias:
                return values
        return {}


def _declare(declared: Document, name: str, what: Any, label: str) -> None:
    if declared.setdefault(name, what) is not what:
        raise FileError(f"{label:.255} is declared twice. Override files are not read.")


def _or_unknown(name: str, work_out: Callable[[], Any]) -> Any:
    try:
        return work_out()
    except ExpressionError as error:
        return gap(name, f"a faulty expression in {name} ({error})")


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
