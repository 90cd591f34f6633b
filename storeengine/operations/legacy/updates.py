"""AttributeUpdates."""

from storeengine.expressions import Update, tree
from storeengine.expressions.update import ADDABLE_TYPES
from storeengine.items.types import Document, Item
from storeengine.items.values import SET_TYPES, parse_name, parse_value, type_of
from storeengine.operations.requests.parameters import invalid


class AttributeUpdates(Update):
    def __init__(self, updates: Document) -> None:
        super().__init__(_action(name, update) for name, update in updates.items() if update is not None)

    def apply(self, item: Item) -> Item:
        for action in self.actions:
            held = item.get(action.path.attribute)
            if isinstance(action, tree.Add | tree.Delete) and held and type_of(action.value) not in held:
                raise invalid("Type mismatch for attribute to update")
        return super().apply(item)


def _action(name: str, update: Document) -> tree.Action:
    path = tree.Path(parse_name(name))
    action = update.get("Action") or "PUT"
    if update.get("Value") is None:
        if action != "DELETE":
            raise invalid("Only DELETE action is allowed when no attribute value is specified")
        return tree.Remove(path)
    value = parse_value(update["Value"])
    kind = type_of(value)
    if action == "PUT":
        return tree.Set(path, tree.Constant(value))
    if action == "ADD":
        if kind not in ADDABLE_TYPES and kind != "L":
            raise invalid(f"ADD action is not supported for the type {kind}")
        return tree.Add(path, value)
    if kind not in SET_TYPES:
        raise invalid(f"DELETE action with value is not supported for the type {kind}")
    return tree.Delete(path, value)
