"""Reads a whole statement.

    statement = (select | insert | update | delete | EXISTS "(" select ")") [";"]
    select    = SELECT ("*" | paths) FROM name ["." name] [where] [ORDER BY ordering {"," ordering}]
    insert    = INSERT INTO name VALUE literal
    update    = (UPDATE name changes [where] | FROM name [where] changes) [returning]
    changes   = (SET assignments | REMOVE paths)+
    delete    = DELETE FROM name [where] [returning]
    ordering  = name [ASC | DESC]
    where     = WHERE condition
    returning = RETURNING (ALL | MODIFIED) (OLD | NEW) "*"

A write needs its WHERE, but only the table's schema can say what that lacks.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from storeengine.errors import ValidationError
from storeengine.expressions import tree
from storeengine.expressions.partiql.literals import Literals
from storeengine.expressions.partiql.statements import (
    Check,
    Delete,
    Insert,
    Modify,
    Ordering,
    Select,
    Statement,
)
from storeengine.expressions.partiql.terms import Terms
from storeengine.expressions.partiql.tokens import END, NAME, QUOTED_NAME, Tokens, malformed
from storeengine.expressions.update import Update
from storeengine.items.types import Value

MAX_STATEMENT_CHARACTERS = 8192

_UNSUPPORTED_CLAUSES = frozenset({"DISTINCT", "GROUP", "HAVING", "JOIN", "LIMIT", "UNION"})
_LEFT_OVER = "Unexpected token after expression"

_Part = TypeVar("_Part")


def parse_statement(text: str, parameters: Sequence[Value] = ()) -> Statement:
    """`parameters` are canonical values, one for each `?`."""
    if len(text) > MAX_STATEMENT_CHARACTERS:
        raise ValidationError(f"A statement may have at most {MAX_STATEMENT_CHARACTERS} characters")
    return _Reader(text, parameters).statement()


class _Reader:
    def __init__(self, text: str, parameters: Sequence[Value]) -> None:
        self._tokens = Tokens(text)
        self._literals = Literals(self._tokens, parameters)
        self._terms = Terms(self._tokens, self._literals)

    def statement(self) -> Statement:
        readers: dict[str, Callable[[], Statement]] = {
            "SELECT": self._select,
            "INSERT": self._insert,
            "UPDATE": self._update,
            "FROM": self._update_from,
            "DELETE": self._delete,
            "EXISTS": self._check,
        }
        if self._tokens.kind not in readers:
            raise malformed("Expected data manipulation")
        statement = readers[self._tokens.take(*readers).kind]()
        self._refuse_unsupported()
        self._tokens.skip(";")
        if self._tokens.kind != END:
            raise malformed(_LEFT_OVER)
        return statement

    def _select(self) -> Select:
        self._refuse_unsupported()
        columns = None if self._tokens.skip("*") else _columns(self._several(self._terms.path))
        self._refuse_unsupported()
        self._tokens.take("FROM")
        if self._tokens.is_at_end:
            raise malformed("Unexpected term")
        table, index = self._source()
        where = self._where()
        if not self._tokens.skip("ORDER"):
            return Select(table, index, columns, where)
        self._tokens.take("BY")
        return Select(table, index, columns, where, tuple(self._several(self._ordering)))

    def _insert(self) -> Insert:
        self._tokens.take("INTO")
        table = self._terms.name()
        if self._tokens.kind == ".":
            raise ValidationError("FROM clause may only contain a single table name")
        if self._tokens.kind in (NAME, QUOTED_NAME):
            raise malformed(_LEFT_OVER)
        if self._tokens.kind in ("VALUES", "(", "<<"):
            raise ValidationError(
                "Unsupported operation: Inserting multiple items in a single statement is not supported, "
                'use "INSERT INTO tableName VALUE item" instead'
            )
        self._tokens.take("VALUE")
        return Insert(table, self._literals.item())

    def _update(self) -> Modify:
        table, changes, where = self._table(), self._changes(), self._where()
        return Modify(table, changes, where, self._returned_values())

    def _update_from(self) -> Modify:
        table, where, changes = self._table(), self._where(), self._changes()
        return Modify(table, changes, where, self._returned_values())

    def _changes(self) -> Update:
        actions: list[tree.Action] = []
        while not actions or self._tokens.kind in ("SET", "REMOVE"):
            if self._tokens.take("SET", "REMOVE").kind == "SET":
                actions += self._several(self._terms.assignment)
            else:
                actions += map(tree.Remove, self._several(self._terms.path))
        return Update(actions)

    def _returned_values(self) -> str | None:
        returning = self._returning()
        return returning and returning.replace("MODIFIED", "UPDATED").replace(" ", "_")

    def _delete(self) -> Delete:
        self._tokens.take("FROM")
        table, where, returning = self._table(), self._where(), self._returning()
        if returning not in (None, "ALL OLD"):
            raise ValidationError(
                f"Invalid returning clause: RETURNING {returning} *. "
                "Only RETURNING ALL OLD * is allowed in DELETE statements."
            )
        return Delete(table, where, returning and "ALL_OLD")

    def _check(self) -> Check:
        self._tokens.take("(")
        self._tokens.take("SELECT")
        select = self._select()
        self._tokens.take(")")
        if select.index is not None or select.order:
            raise ValidationError("EXISTS() must contain a single item read with additional condition")
        return Check(select.table, select.where)

    def _source(self) -> tuple[str, str | None]:
        if self._tokens.kind not in (NAME, QUOTED_NAME):
            raise malformed("Expected identifier for simple path")
        table = self._terms.name()
        index = self._terms.name() if self._tokens.skip(".") else None
        if self._tokens.kind == ".":
            raise ValidationError("A path may contain at most 2 components in the FROM clause")
        if self._tokens.kind == ",":
            raise ValidationError("Only select from a single table or index is supported.")
        if self._tokens.kind in ("AS", NAME, QUOTED_NAME):
            raise ValidationError("Aliasing is not supported")
        return table, index

    def _table(self) -> str:
        table, index = self._source()
        if index is not None:
            raise ValidationError("This operation is not supported on an index")
        return table

    def _where(self) -> tree.Predicate | None:
        return self._terms.condition() if self._tokens.skip("WHERE") else None

    def _ordering(self) -> Ordering:
        attribute = self._terms.name()
        return Ordering(attribute, self._tokens.skip("ASC") or not self._tokens.skip("DESC"))

    def _returning(self) -> str | None:
        if not self._tokens.skip("RETURNING"):
            return None
        words = f"{self._tokens.take_word('ALL', 'MODIFIED')} {self._tokens.take_word('OLD', 'NEW')}"
        self._tokens.take("*")
        return words

    def _several(self, read: Callable[[], _Part]) -> list[_Part]:
        parts = [read()]
        while self._tokens.skip(","):
            parts.append(read())
        return parts

    def _refuse_unsupported(self) -> None:
        if self._tokens.kind == "AS":
            raise ValidationError("Aliasing is not supported")
        if self._tokens.kind in _UNSUPPORTED_CLAUSES:
            raise ValidationError(f"Unsupported clause: {self._tokens.kind}")


def _columns(paths: Sequence[tree.Path]) -> dict[str, tree.Path]:
    """Each path is called by its last name and the indexes after that: `a.b[0]` is `b[0]`."""
    columns = {}
    for path in paths:
        name = path.attribute
        for step in path.steps:
            name = step if isinstance(step, str) else f"{name}[{step}]"
        if name in columns:
            raise ValidationError(f"Duplicate identifiers in select clause: {name}")
        columns[name] = path
    return columns
