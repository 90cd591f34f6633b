"""What a Scan, a Query or a SELECT asks for, and the Query that asks for the same by other keys."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from console.traffic.what_if.steps import Step
from storeengine.errors import ValidationError
from storeengine.expressions import KeyTerm, key_terms, tree
from storeengine.expressions.partiql import Select, parse_statement
from storeengine.items.schema import IndexKeys, KeyAttribute
from storeengine.items.types import Document, Value
from storeengine.items.values import parse_value
from storeengine.operations.legacy.parameters import EitherParameters

_PARAMETERS = {
    "Query": EitherParameters(
        "ProjectionExpression", "FilterExpression", "KeyConditionExpression", legacy_filter="QueryFilter"
    ),
    "Scan": EitherParameters("ProjectionExpression", "FilterExpression", legacy_filter="ScanFilter"),
}
_FUNCTIONS: dict[type, str] = {
    tree.Size: "size",
    tree.Exists: "attribute_exists",
    tree.NotExists: "attribute_not_exists",
    tree.HasType: "attribute_type",
    tree.BeginsWith: "begins_with",
    tree.Contains: "contains",
}


@dataclass(frozen=True, slots=True)
class Read:
    table: str
    index: str
    conditions: tuple[tree.Predicate, ...]
    """All must hold. Those of a Query's key are among them."""
    paths: tuple[tree.Path, ...] | None
    """None for whole items, and empty for a count."""
    request: Document

    @property
    def terms(self) -> dict[str, KeyTerm]:
        """The conditions that a key could serve. A Query cannot also filter by its key's attributes."""
        about: dict[str, list[tree.Predicate]] = {}
        for condition in self.conditions:
            for name in dict.fromkeys(path.attribute for path in tree.paths_in(condition)):
                about.setdefault(name, []).append(condition)
        return {name: term for name, each in sorted(about.items()) if (term := _as_one_term(each))}

    @property
    def tested(self) -> set[str]:
        return {path.attribute for one in self.conditions for path in tree.paths_in(one)}


def read_of(step: Step) -> Read | None:
    request = step.request
    if step.operation in _PARAMETERS:
        parsed = _PARAMETERS[step.operation].parse(request)
        conditions = [*map(_predicate, parsed.key_terms or ())]
        conditions += _conjuncts(parsed.condition.predicate if parsed.condition else None)
        paths = tuple(parsed.projection.paths) if parsed.projection else None
        paths = () if request.get("Select") == "COUNT" else paths
        return Read(request["TableName"], request.get("IndexName") or "", tuple(conditions), paths, request)
    if step.operation != "ExecuteStatement":
        return None
    select = parse_statement(request["Statement"], [*map(parse_value, request.get("Parameters") or ())])
    if not isinstance(select, Select):
        return None
    paths = tuple(select.columns.values()) if select.columns else None
    return Read(select.table, select.index or "", tuple(_conjuncts(select.where)), paths, request)


def key_of(term: KeyTerm) -> KeyAttribute:
    (kind,) = term.values[0]
    return KeyAttribute(term.attribute, kind)  # type: ignore[arg-type]


def terms_for(read: Read, keys: IndexKeys) -> list[KeyTerm] | None:
    """The key condition of a Query by these keys, if there can be one."""
    terms, used = read.terms, list[KeyTerm]()
    for key in keys.attributes:
        term = terms.get(key.name)
        if term is None or key_of(term) != key or (used and used[-1].operator != "="):
            break
        used.append(term)
    is_one_partition = sum(term.operator == "=" for term in used) >= len(keys.partition)
    filtered = read.tested - {term.attribute for term in used}
    return used if is_one_partition and filtered.isdisjoint(key.name for key in keys.attributes) else None


def as_query(read: Read, index: str, keys: IndexKeys, *, is_global: bool) -> Document | None:
    if (terms := terms_for(read, keys)) is None:
        return None
    writer, keyed = _Writer(), {term.attribute for term in terms}
    rest = [one for one in read.conditions if keyed.isdisjoint(p.attribute for p in tree.paths_in(one))]
    query = {
        "TableName": read.table,
        "IndexName": index,
        "KeyConditionExpression": " AND ".join(writer.text(_predicate(term)) for term in terms),
        "FilterExpression": " AND ".join(map(writer.nested, rest)),
        "ProjectionExpression": ", ".join(map(writer.text, read.paths or ())),
        "Select": read.paths == () and "COUNT",
        "ExpressionAttributeNames": {placeholder: name for name, placeholder in writer.names.items()},
        "ExpressionAttributeValues": writer.values,
        "ConsistentRead": not is_global and read.request.get("ConsistentRead"),
        "Limit": read.request.get("Limit"),
    }
    descends = {"ScanIndexForward": False} if read.request.get("ScanIndexForward") is False else {}
    return {name: value for name, value in query.items() if value} | descends


def _conjuncts(predicate: tree.Predicate | None) -> Iterator[tree.Predicate]:
    if isinstance(predicate, tree.And):
        for one in predicate.predicates:
            yield from _conjuncts(one)
    elif predicate is not None:
        yield predicate


def _as_one_term(conditions: list[tree.Predicate]) -> KeyTerm | None:
    with suppress(ValidationError):
        terms = sorted((key_terms(one)[0] for one in conditions), key=lambda term: term.operator)
        if [term.operator for term in terms] == ["<=", ">="]:
            terms = [KeyTerm(terms[0].attribute, "BETWEEN", terms[1].values + terms[0].values)]
        kinds = {kind if content != "" else "" for one in terms[0].values for kind, content in one.items()}
        if len(terms) == 1 and kinds in ({"S"}, {"N"}, {"B"}):
            return terms[0]
    return None


def _predicate(term: KeyTerm) -> tree.Predicate:
    path, values = tree.Path(term.attribute), [*map(tree.Constant, term.values)]
    if term.operator == "BETWEEN":
        return tree.Between(path, *values)
    if term.operator == "begins_with":
        return tree.BeginsWith(path, *values)
    return tree.Comparison(term.operator, path, *values)


class _Writer:
    """Writes expressions, and collects their placeholders."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.values: dict[str, Value] = {}

    def text(self, node: tree.Predicate | tree.Operand) -> str:
        match node:
            case tree.Path(attribute, steps):
                further = (f"[{step}]" if isinstance(step, int) else f".{self._name(step)}" for step in steps)
                return self._name(attribute) + "".join(further)
            case tree.Constant(value):
                self.values[placeholder := f":v{len(self.values) + 1}"] = value
                return placeholder
            case tree.Comparison(operator, left, right):
                return f"{self.text(left)} {operator} {self.text(right)}"
            case tree.Between(operand, lower, upper):
                return f"{self.text(operand)} BETWEEN {self.text(lower)} AND {self.text(upper)}"
            case tree.In(operand, choices):
                return f"{self.text(operand)} IN ({', '.join(map(self.text, choices))})"
            case tree.Not(predicate):
                return f"NOT ({self.text(predicate)})"
            case tree.And(predicates) | tree.Or(predicates):
                return (" AND " if isinstance(node, tree.And) else " OR ").join(map(self.nested, predicates))
        arguments = (self.text(getattr(node, name)) for name in node.__match_args__)
        return f"{_FUNCTIONS[type(node)]}({', '.join(arguments)})"

    def nested(self, node: tree.Predicate) -> str:
        return f"({self.text(node)})" if isinstance(node, tree.And | tree.Or) else self.text(node)

    def _name(self, name: str) -> str:
        is_plain = name.isascii() and name.isalnum() and name[0].isalpha() and len(name) < 40
        return self.names.setdefault(name, f"#{name if is_plain else len(self.names)}")
