"""Counts GetItems without expressions in as few steps as can be.

No other request is so quick that the usual way of counting it would show in the endpoint's rate.
"""

from collections import Counter
from collections.abc import Hashable

from console.cluster.metrics.tally import bucket_of
from console.traffic.model.counts import Counts, attempt_of
from console.traffic.model.templates import template_of
from storeengine.traces import Trace


def kind_of(trace: Trace) -> Hashable:
    """Of a GetItem that went well. Those of one kind share their pattern, application and attempt.

    None if it has a projection.
    """
    ((spec, plan),) = trace.planned.values()
    if spec.view.projection is not None:
        return None
    key, table, header = spec.key, plan.table, trace.headers.get
    keys = table.definition.keys
    name = keys.partition.name
    return (
        table.id,
        plan.consistent,
        (text := key[name].get("S")) and template_of(name, text),
        keys.sort and (text := key[keys.sort.name].get("S")) and template_of(keys.sort.name, text),
        header(b"user-agent"),
        header(b"x-amz-user-agent"),
        header(b"amz-sdk-request"),
    )


class PlainGets:
    """Those of the kind of `first`, which is not among them."""

    __slots__ = (
        "_found",
        "_is_retry",
        "_item_bytes",
        "_reply_bytes",
        "_request_bytes",
        "_seconds",
        "_table",
        "_units",
    )

    def __init__(self, first: Trace) -> None:
        (self._table,) = first.meter.charges
        self._is_retry = attempt_of(first.headers.get(b"amz-sdk-request", b"")) > 1
        self._seconds: list[float] = []
        self._found = self._item_bytes = self._request_bytes = self._reply_bytes = 0
        self._units = 0.0

    def count(self, trace: Trace) -> None:
        meter = trace.meter
        self._seconds.append(trace.seconds)
        self._request_bytes += trace.request_bytes
        self._reply_bytes += trace.reply_bytes
        self._found += meter.scanned
        self._item_bytes += meter.handled_bytes
        self._units += meter.charges[self._table][0][2]

    def counts(self) -> Counts:
        calls = len(self._seconds)
        return Counts(
            calls,
            parts=[calls],
            retries=calls * self._is_retry,
            scanned=self._found,
            returned=self._found,
            item_bytes=self._item_bytes,
            request_bytes=self._request_bytes,
            reply_bytes=self._reply_bytes,
            units={f"{self._table}//read": self._units},
            latencies=dict(Counter(map(bucket_of, self._seconds))),
        )
