"""Links that carry out network and lag faults. What lies above them sees only silence, delay and errors."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from storeengine.nodes.calls import Call
from storeengine.nodes.errors import NoReplyError, NotSentError
from storeengine.nodes.link_faults import Fate, LinkFault, fate_of, is_eventual_read, lags_in
from storeengine.nodes.links import Links, reply_by
from storeengine.nodes.records import LOG_START

R = TypeVar("R")

LOSS_NOTICED_S = 1.0
"""A lost call fails after this long, as when a connection is reset, and so cannot outlast its fault much."""
CUT_NOTICED_S = 3.0
"""Later than the failure detector, which misses a short cut. Its calls must not wait out a long deadline."""
END_CHECK_S = 0.05
MAX_HELD_BYTES = 256 << 20
_CALL_BYTES = 4 << 10


class FaultyLinks:
    def __init__(
        self,
        links: Links,
        faults: Callable[[], Sequence[LinkFault]],
        zone_of: Callable[[], Mapping[str, str]],
        serves: Callable[[str, int, str], bool],
    ) -> None:
        """`serves(zone, range_id, member)` says whether that member can answer the zone for the range."""
        self._links = links
        self._faults = faults
        self._zone_of = zone_of
        self._serves = serves
        self._held: dict[Callable[[], None], asyncio.TimerHandle] = {}
        self._held_bytes = 0
        self._holding: Sequence[LinkFault] = ()
        self._end_check: asyncio.TimerHandle | None = None

    def send(self, zone: str, node: str, call: Call[R], deadline: float) -> asyncio.Future[R]:
        faults = self._faults()
        if self._held:
            self._release_if_ended(faults)
        if not faults:
            return self._links.send(zone, node, call, deadline)
        self._holding = faults
        zone_of = self._zone_of()
        fate = fate_of(faults, zone_of, zone, node, call)
        reply = reply_by(node, deadline)
        if fate.is_cut:
            # A cut link is silent, as a real one is: the caller learns of it only by waiting.
            _lose(node, reply, CUT_NOTICED_S)
            return reply
        sent: Call[Any] = call
        if is_eventual_read(sent):
            # A coordinator hides lag: it offers a newer mark, and passes over a replica that is behind.
            # The fault is there to be seen, so in the lagging node's zone it takes both ways out away.
            if fate.meets_lag:
                sent = replace(sent, committed=LOG_START)
            elif lags_in(faults, zone_of, zone, partial(self._serves, zone, sent.range_id)):
                reply.set_exception(NotSentError(f"replica lag keeps this read in zone {zone}"))
                return reply
        if fate.loses_request:
            _lose(node, reply, LOSS_NOTICED_S)
        elif fate.request_delay_s and self._held_bytes > MAX_HELD_BYTES:
            reply.set_exception(NotSentError(f"too many calls are on their way to {node}"))
        else:
            # What is on its way arrives even if its caller has given up, so lag can pass a deadline.
            deliver = partial(self._deliver, zone, node, sent, deadline + fate.request_delay_s, fate, reply)
            self._hold(fate.request_delay_s, deliver, sent.size_bytes)
        return reply

    def _deliver(
        self, zone: str, node: str, call: Call[R], deadline: float, fate: Fate, reply: asyncio.Future[R]
    ) -> None:
        def answered(answer: asyncio.Future[R]) -> None:
            if fate.loses_reply:
                _lose(node, reply, LOSS_NOTICED_S)
            else:
                self._hold(fate.reply_delay_s, partial(_pass_on, answer, reply))

        self._links.send(zone, node, call, deadline).add_done_callback(answered)

    def _hold(self, delay_s: float, action: Callable[[], None], size_bytes: int = 0) -> None:
        if not delay_s:
            action()
            return

        def release() -> None:
            self._held.pop(release).cancel()
            self._held_bytes -= _CALL_BYTES + size_bytes
            action()

        self._held[release] = asyncio.get_running_loop().call_later(delay_s, release)
        self._held_bytes += _CALL_BYTES + size_bytes
        if self._end_check is None:
            self._check_for_end()

    def _check_for_end(self) -> None:
        self._release_if_ended(self._faults())
        loop = asyncio.get_running_loop()
        self._end_check = loop.call_later(END_CHECK_S, self._check_for_end) if self._held else None

    def _release_if_ended(self, faults: Sequence[LinkFault]) -> None:
        """A delay must not outlive its fault. Once one ends, all that is held goes on, in its order."""
        if faults is self._holding and faults:
            return
        has_ended = not faults or any(one.delay_s and one not in faults for one in self._holding)
        self._holding = faults
        if has_ended:
            for release in list(self._held):
                release()


def _lose(node: str, reply: asyncio.Future[Any], noticed_s: float) -> None:
    def fail() -> None:
        if not reply.done():
            reply.set_exception(NoReplyError(f"{node} did not answer"))

    asyncio.get_running_loop().call_later(noticed_s, fail)


def _pass_on(answer: asyncio.Future[R], reply: asyncio.Future[R]) -> None:
    if reply.done():
        return
    if error := answer.exception():
        reply.set_exception(error)
    else:
        reply.set_result(answer.result())
