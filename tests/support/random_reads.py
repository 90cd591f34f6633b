"""Seeded tables with awkward keys, and reads of every shape."""

from base64 import b64encode
from random import Random

from tests.support.dynamodb import index, table_request

_KEYS = {
    "S": ["a", "a ", "a\0", "`~", "\0", "ž", "\x7f", "\U0010ffff", "order#10", "order#9", "z" * 1024],
    "N": ["0", "1", "2", "7", "-1", "-0.5", "0.25", "9" * 38, "1E+50", "-1E+50", "1E-130", "9.9E+125"],
    "B": [b64encode(one).decode() for one in (b"\0", b"\0\0", b"\1", b"~", b"\xff", b"\xff" * 1024, b"ab")],
}
_INDEXES = {None: ("pk", "sk"), "local": ("pk", "other"), "global": ("group", "other"), "flat": ("group",)}


class RandomTable:
    def __init__(self, seed, name="things"):
        self.chance, self.name = Random(seed), name
        # The first three seeds give each attribute each type.
        self.types = {one: "SNB"[(seed + place) % 3] for place, one in enumerate(("pk", "sk", "other"))}
        self.types["group"] = "SNB"[seed // 3 % 3]
        self.values = {
            one: self.chance.sample(_KEYS[kind], 2 if one in ("pk", "group") else 6)
            for one, kind in self.types.items()
        }

    def definition(self):
        def keys(source):
            return {name: self.types[name] for name in _INDEXES[source]}

        return table_request(
            self.name,
            **keys(None),
            LocalSecondaryIndexes=[index("local", "KEYS_ONLY", **keys("local"))],
            GlobalSecondaryIndexes=[index(one, ["n"], **keys(one)) for one in ("global", "flat")],
        )

    def value(self, name):
        return {self.types[name]: self.chance.choice(self.values[name])}

    def key(self):
        return {name: self.value(name) for name in ("pk", "sk")}

    def item(self):
        sparse = {name: self.value(name) for name in ("other", "group") if self.chance.random() < 0.85}
        return self.key() | sparse | {name: {"N": str(self.chance.randrange(3))} for name in ("n", "more")}

    def paged_read(self):
        """An operation and its request."""
        choose, source = self.chance.choice, self.chance.choice(list(_INDEXES))
        partition, *sort = _INDEXES[source]
        operation = choose(["Query", "Scan", "ExecuteStatement"])
        request, is_filtered = choose([{}, {}, {"Limit": 1}, {"Limit": 3}]), choose([True, False])
        if operation == "ExecuteStatement":
            clauses = choose([[], [f'"{partition}" = ?'], [f'"{partition}" IN [?, ?]']])
            parameters = [{self.types[partition]: one} for one in self.values[partition]]
            if clauses:
                request["Parameters"] = parameters[: clauses[0].count("?")]
            # A statement that queries the local index cannot filter on what it lacks.
            is_filtered = is_filtered and not (clauses and source == "local")
            where = " AND ".join(clauses + ["n > 0"] * is_filtered)
            place = f'"{self.name}"."{source}"' if source else f'"{self.name}"'
            text = f"SELECT {choose(['*', 'n'])} FROM {place}" + (where and f" WHERE {where}")
            return operation, request | {"Statement": text}
        request |= {"TableName": self.name} | ({"IndexName": source} if source else {})
        request |= choose([{}, {}, {"Select": "COUNT"}, {"AttributesToGet": ["n"]}])
        if is_filtered:
            request[f"{operation}Filter"] = {"n": _condition("GT", {"N": "0"})}
        if operation == "Scan":
            return operation, request | choose([{}, {"TotalSegments": 2, "Segment": choose([0, 1])}])
        conditions = {partition: _condition("EQ", self.value(partition))}
        if sort and (operator := choose([None, None, "GE", "LT", "EQ"])):
            conditions[sort[0]] = _condition(operator, self.value(sort[0]))
        return operation, request | {"KeyConditions": conditions, "ScanIndexForward": choose([True, False])}


def _condition(operator, value):
    return {"ComparisonOperator": operator, "AttributeValueList": [value]}


async def pages_of(call, operation, request):
    """Follows the cursors, which must never repeat."""
    given, asked = ("NextToken",) * 2 if "Statement" in request else ("LastEvaluatedKey", "ExclusiveStartKey")
    pages = [await call(operation, **request)]
    while cursor := pages[-1].get(given):
        assert all(page[given] != cursor for page in pages[:-1])
        pages.append(await call(operation, **request, **{asked: cursor}))
    return pages


def contents(pages):
    items = [item for page in pages for item in page.get("Items", ())]
    return (
        items,
        sum(page.get("Count", 0) for page in pages),
        sum(page.get("ScannedCount", 0) for page in pages),
    )
