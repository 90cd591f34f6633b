"""The ids by which a fault can be aimed at a pattern.

The first is the pattern's own. The others leave out what a program may make up anew for each run: the names
of its tables and queues, or words in its keys and expressions.
"""

from functools import lru_cache

from msgspec.structs import replace

from console.traffic.model.parts import pattern_of
from console.traffic.model.patterns import Part, Pattern
from storeengine.traces import Trace


@lru_cache(maxsize=1024)
def aims_of(pattern: Pattern) -> tuple[str, ...]:
    """From the most exact to the least."""
    bare = [
        Part(
            one.action, one.table, consistent=one.consistent, index=one.index, queue=one.queue, is_other=True
        )
        for one in pattern.parts
    ]
    forms = (
        {replace(part, table="", queue="") if is_nameless else part for part in parts}
        for parts in (pattern.parts, bare)
        for is_nameless in (False, True)
    )
    return tuple(Pattern(pattern.operation, tuple(sorted(form))).digest for form in forms)


def aims_of_request(trace: Trace) -> tuple[str, ...]:
    return aims_of(pattern_of(trace)[0])
