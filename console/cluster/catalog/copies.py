"""A process's copy of the tables, or of the queues, of every sandbox and Region."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from console.common.database import in_control_database
from console.common.sandboxed import read_subject, subject
from storeengine import regions, sandboxes
from storeengine.items.schema import Table
from storeengine.queues.definitions import Queue

T = TypeVar("T", Table, Queue)


class Copies(Generic[T]):
    def __init__(
        self,
        load: Callable[[str], list[T]],
        load_sandbox: Callable[[], list[T]],
        load_everywhere: Callable[[], list[T]],
    ) -> None:
        self._load: Callable[[str], list[T]] = load
        self._load_sandbox: Callable[[], list[T]] = load_sandbox
        self._load_everywhere: Callable[[], list[T]] = load_everywhere
        self._known: dict[tuple[int, str, str], T] = {}

    def cached(self, name: str) -> T | None:
        return self._known.get((sandboxes.current(), regions.current(), name))

    async def reload(self, name: str) -> None:
        """Read one of the current Region again, or all of the current sandbox if `name` is empty."""
        await self.hear(subject(name))

    async def hear(self, text: str) -> None:
        """Read again what a notification is about."""
        sandbox, region, name = read_subject(text)
        if sandbox is None:
            known = list(self._known.values())
            found = await in_control_database(self._load_everywhere)
        elif name:
            with sandboxes.entered(sandbox), regions.entered(region):
                known = list(filter(None, [self.cached(name)]))
                found = await in_control_database(self._load, name)
        else:
            known = [one for one in self._known.values() if one.sandbox == sandbox]
            with sandboxes.entered(sandbox):
                found = await in_control_database(self._load_sandbox)
        remaining = {(one.sandbox, one.id) for one in found}
        for one in known:
            if (one.sandbox, one.id) not in remaining:
                self._forget(one)
        self._learn(found)

    def _own(self) -> list[T]:
        return list(filter(regions.is_here, self._known.values()))

    def _learn(self, found: Iterable[T]) -> None:
        for one in found:
            # Reads run on several threads, so an older one may end later.
            known = self._known.get(_place(one))
            if known is None or (known.id, known.revision) < (one.id, one.revision):
                self._known[_place(one)] = one

    def _forget(self, gone: T) -> None:
        # Its name may have been given to another since.
        if (known := self._known.get(_place(gone))) is not None and known.id == gone.id:
            del self._known[_place(gone)]


def _place(one: Table | Queue) -> tuple[int, str, str]:
    return one.sandbox, one.region, one.name
