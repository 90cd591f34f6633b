"""Item requests as the REST API offers them: DynamoDB's own, with versions and contexts added."""

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.tables import directory
from console.data.tables.contexts import Contexts
from console.data.tables.leaderless_items import LeaderlessItems
from storeengine.errors import ConditionFailedError, ValidationError
from storeengine.items.types import Document, Item
from storeengine.items.values import parse_item
from storeengine.operations.history.as_of import StoresAsOf
from storeengine.operations.history.window import checked_us

_PROJECTING = frozenset({"ProjectionExpression", "ExpressionAttributeNames", "AttributesToGet"})


class Items:
    """One table's items, as seen from `zone` or else from any zone that works. `as_of` is only for reads."""

    def __init__(self, table_name: str, zone: str | None, as_of: float | None = None) -> None:
        self._name = table_name
        self._table = directory.identify(table_name)
        self._zone = zone
        self._as_of = as_of
        if as_of is not None:
            checked_us(self._table, as_of)

    def call(self, operation: str, request: Document) -> Document:
        request = directory.addressed(self._name, request)
        if (at := self._as_of) is None:
            return runtime.call(operation, request, zone=self._zone)

        async def read_past(cluster: ClusterClient) -> Document:
            # A cached table may not know yet since when it has a history.
            await cluster.catalog.table(self._name, fresh=True)
            past = cluster.operations.over(StoresAsOf(cluster.stores, at))
            return await past.call(operation, request, zone=self._zone)

        return runtime.run(read_past)

    @property
    def versioned(self) -> "Items | LeaderlessItems":
        """What serves `get`, `put` and `delete` on this kind of table."""
        return LeaderlessItems(self._name, self._zone) if self._table.definition.replication else self

    def get(self, request: Document) -> Document:
        if request.get("ConsistentRead") is None:
            request = {**request, "ConsistentRead": True}
        # A context covers the whole item. Reading that first means that it is never newer than the reply.
        whole = {name: member for name, member in request.items() if name not in _PROJECTING}
        reply = self.call("GetItem", whole)
        context = self._contexts(request["Key"]).of(reply.get("Item"))
        if whole.keys() != request.keys():
            reply = self.call("GetItem", request)
        return {"versions": _versions(reply.pop("Item", None)), "context": context, **reply}

    def put(self, request: Document, context: str | None) -> Document:
        if context is None:
            reply = self.call("PutItem", request)
        else:
            reply = {}
            raw = _only("Item", request)
            self._replace(self._key_of(parse_item(raw)), context, raw)
        item = parse_item(request["Item"])
        return {"context": self._contexts(self._key_of(item)).of(item), **reply}

    def delete(self, request: Document, context: str | None) -> Document:
        if context is None:
            reply = self.call("DeleteItem", request)
        else:
            reply = {}
            self._replace(_only("Key", request), context, None)
        return {"context": self._contexts(request["Key"]).of(None), **reply}

    def _replace(self, key: Document, context: str, item: Document | None) -> None:
        current = self.call("GetItem", {"Key": key, "ConsistentRead": True}).get("Item")
        contexts = self._contexts(key)
        if contexts.matches(context, current):
            try:
                runtime.run(
                    lambda cluster: cluster.operations.replace_if_unchanged(
                        self._name, key, current, item, zone=self._zone
                    )
                )
            except ConditionFailedError as error:
                current = error.fields.get("Item")
            else:
                return
        raise ConditionFailedError(
            "The item has changed since this context was read. Nothing was written.",
            versions=_versions(current),
            context=contexts.of(current),
        )

    def _key_of(self, item: Item) -> Item:
        names = [attribute.name for attribute in self._table.definition.keys.attributes]
        if missing := [name for name in names if name not in item]:
            raise ValidationError(
                f"One or more parameter values were invalid: Missing the key {missing[0]} in the item"
            )
        return {name: item[name] for name in names}

    def _contexts(self, key: Document) -> Contexts:
        return Contexts(self._table.uuid, parse_item(key))


def _versions(item: Item | None) -> list[Document]:
    return [] if item is None else [{"Item": item}]


def _only(member: str, request: Document) -> Document:
    if others := sorted(request.keys() - {member}):
        raise ValidationError(f"{others[0]:.64} cannot be combined with a context.")
    document = request.get(member)
    if not isinstance(document, dict):
        raise ValidationError(f"{member} is required, and must be an object.")
    return document
