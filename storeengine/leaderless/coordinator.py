"""Reads and writes of a leaderless table's rows, on behalf of a request.

A write has one issuer, which gives it its dot. If that call may have landed, no other node is asked: the
same value under a second dot would survive a delete of the first.
"""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from storeengine import traces
from storeengine.errors import OutcomeUnknownError, StaleSchemaError, UnavailableError, ValidationError
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import REQUEST_TIMEOUT_S, Caller
from storeengine.leaderless.clocks import new_actor
from storeengine.leaderless.contexts import Context
from storeengine.leaderless.merging import Reading, context_after, kept_tags
from storeengine.leaderless.preference import Preference
from storeengine.leaderless.quorums import Round
from storeengine.leaderless.replicas import Deadline, Replicas, settings_of
from storeengine.leaderless.shifts import shift_of, spare_count
from storeengine.leaderless.versions import Version, is_same, join
from storeengine.nodes import flows, tracing
from storeengine.nodes.calls import Call
from storeengine.nodes.errors import NodeFullError, NoReplyError, NotSentError
from storeengine.nodes.records import Span
from storeengine.nodes.versioned_calls import Absorb, AbsorbBuffered, Fetch, Issue, RowsReply
from storeengine.nodes.versioned_rows import Shelf, Verdict, VersionedRow

JUST_NOW_S = 0.05
"""A node that answered a call this recent may issue a dot without being asked first whether it is there."""

_CROWDED = (
    "The key has too many concurrent versions. Get the item, and put it with that context to join them."
)


@dataclass(frozen=True, slots=True)
class Piece:
    """Rows joined over the replicas that answered. `rest` is what is left of the span, if anything."""

    rows: list[VersionedRow]
    rest: Span | None


@dataclass(frozen=True, slots=True)
class _Request:
    table: Table
    shelf: Shelf
    nodes: Preference
    zone: str
    deadline: Deadline


class QuorumCoordinator:
    def __init__(self, replicas: Replicas) -> None:
        self.replicas = replicas
        self._answered_at: dict[tuple[str, str], float] = {}
        self._turns = count()
        self._best: tuple[tuple[int, int], list[str]] = ((-1, -1), [])

    def caller(self, zone: str | None = None) -> Caller:
        """Without a zone, each in turn of those that reach the most nodes."""
        deadline = asyncio.get_running_loop().time() + REQUEST_TIMEOUT_S
        if zone is not None:
            return Caller(zone, True, deadline)
        topology, network = self.replicas.topology, self.replicas.network
        if self._best[0] != (generations := (topology.generation, network.generation)):
            reached = {z: sum(network.reaches(z, node) for node in topology.zone_of) for z in topology.zones}
            self._best = generations, [z for z in reached if reached[z] == max(reached.values())]
        if not (zones := self._best[1]) or not topology.routes:
            raise UnavailableError("The ring has not been loaded from the control database yet.")
        return Caller(zones[next(self._turns) % len(zones)], False, deadline)

    async def get(self, caller: Caller, table: Table, key: bytes, *, to_write: bool = False) -> Reading:
        """With `to_write`, fewer than R replies will do, as a write needs only W nodes."""
        shelf = self.replicas.shelf_of(table, key)
        piece = await self.read(caller, table, shelf, Span(table.id, key), at_least=1 if to_write else None)
        reading = Reading.of(settings_of(table).merge, piece.rows[0] if piece.rows else None)
        if not to_write:
            has_item = any(version.item for version in reading.versions)
            self.replicas.observer.read(table, len(reading.versions) if has_item else 0)
        if reading.is_conflict:
            self.replicas.observer.conflict(table, reading)
        return reading

    async def read(
        self, caller: Caller, table: Table, shelf: Shelf, span: Span, *, at_least: int | None = None
    ) -> Piece:
        """The start of a span, from R nodes. Homes that are behind are repaired afterwards."""
        settings = settings_of(table)
        needed = at_least or settings.r
        request = self._request(caller, table, shelf, needed)
        former, coming = shift_of(self.replicas.topology, table, shelf.range_id)
        replies: list[RowsReply] = []
        for group in former:
            replies += await self._read_group(request, span, group, 0 if settings.sloppy else at_least)
        send = partial(self._send, request, Fetch(shelf, span))
        asked = Round(request.nodes, send, partial(self._repair, request, span))
        await asked.quorum(settings.r)
        _check_exists(asked.refusals)
        # A stand-in would show the row as absent.
        if asked.damage and asked.replies.keys().isdisjoint(asked.homes):
            raise UnavailableError(f"No home has a good copy: {asked.damage}.")
        if len(asked.replies) < needed:
            raise _too_few(request.zone, len(asked.replies), needed)
        tracing.reached_quorum(asked.replies)
        for member in asked.replies:
            traces.note_replica(member, "home" if member in asked.homes else "stand-in", 0)
        replies += asked.replies.values()
        for group in coming:
            replies += await self._read_group(request, span, group, 0)
        return joined_piece(span, replies)

    async def _read_group(
        self, request: _Request, span: Span, group: tuple[str, ...], at_least: int | None
    ) -> list[RowsReply]:
        """Hear enough of a group to see every row of the homes in it. A lost disk is not waited for."""
        settings = settings_of(request.table)
        nodes = tuple(node for node in group if node in self.replicas.topology.zone_of)
        wanted = min(len(nodes), len(group) - spare_count(request.table))
        send = partial(self._send, request, Fetch(request.shelf, span))
        asked = Round(Preference(nodes, ()), send, lambda _: None)
        await asked.quorum(wanted)
        _check_exists(asked.refusals)
        if at_least is None:
            # Where quorums need not meet, the table has chosen to answer rather than to be sure.
            at_least = wanted if settings.r + settings.w > settings.n else settings.r
        needed = min(wanted, at_least)
        if len(asked.replies) < needed:
            raise UnavailableError(
                f"The key's homes have changed, and its rows have yet to follow. Zone {request.zone} reaches "
                f"{len(asked.replies)} of the {needed} former homes that this request needs."
            )
        return list(asked.replies.values())

    async def put(
        self, caller: Caller, table: Table, key: bytes, item: StoredItem | None, context: Context
    ) -> Context:
        """Replace the versions that `context` covers. Returns it with this write added."""
        if item is not None:
            self.replicas.network.space.require_room()
        settings = settings_of(table)
        request = self._request(caller, table, self.replicas.shelf_of(table, key), settings.w)
        version = Version(
            0, item, context.clock, self.replicas.clock(), request.zone, kept_tags(context, item)
        )
        value = version.encode()
        issuer, issued = await self._issue(request, key, context, value)
        version = replace(version, dot=issued.figure)
        copy = VersionedRow(key, version.clock.runs, {version.dot: value})
        call = _absorb(request, [copy])
        asked = Round(
            request.nodes,
            partial(self._write, request, call),
            partial(self._report, table),
            [(issuer, issued)],
        )
        if not await asked.quorum(settings.w):
            _check_exists(asked.refusals)
            raise _unknown(f"{len(asked.replies)} of the {settings.w} nodes that it needs took it")
        tracing.reached_quorum(asked.replies)
        return context_after(settings.merge, version)

    async def absorb(self, caller: Caller, table: Table, shelf: Shelf, rows: list[VersionedRow]) -> None:
        """Store rows with their own dots on every home that answers and on W at least. It may be repeated."""
        self.replicas.network.space.require_room()
        settings = settings_of(table)
        request = self._request(caller, table, shelf, settings.w)
        call = Absorb(shelf, request.deadline.unix_ms, rows)
        asked = Round(request.nodes, partial(self._write, request, call), lambda _: None)
        await asked.quorum(settings.n)
        _check_exists(asked.refusals)
        if len(asked.replies) < settings.w:
            raise _unknown(f"{len(asked.replies)} of the {settings.w} nodes that it needs took it")

    def _request(self, caller: Caller, table: Table, shelf: Shelf, needed: int) -> _Request:
        """Do not start what cannot be finished: a refusal is clean, and a write on too few nodes is not."""
        nodes = self.replicas.preference(table, shelf)
        if not settings_of(table).sloppy:
            nodes = Preference(nodes.homes, ())
        reaches = self.replicas.network.reaches

        def reached(zone: str) -> int:
            return sum(reaches(zone, node) for node in nodes.homes + nodes.stand_ins)

        if reached(caller.zone) < needed and not caller.pinned:
            caller.zone = max(self.replicas.topology.zones, key=reached)
        if reached(caller.zone) < needed:
            raise _too_few(caller.zone, reached(caller.zone), needed)
        return _Request(table, shelf, nodes, caller.zone, self.replicas.deadline(caller.deadline))

    async def _issue(
        self, request: _Request, key: bytes, context: Context, value: bytes
    ) -> tuple[str, RowsReply]:
        nodes, cause = request.nodes, " in time"
        while nodes.homes:
            issuer = await self._choose_issuer(replace(request, nodes=nodes), key)
            actor = new_actor(issuer, self.replicas.clock(), self.replicas.random_bytes(4))
            call = Issue(request.shelf, request.deadline.unix_ms, key, actor, context.clock.runs, value)
            try:
                reply = await self._write(request, call, issuer)
            except NoReplyError as error:
                raise _unknown(str(error)) from error
            except NodeFullError as error:
                cause = f": {error}"
            except NotSentError:
                pass
            else:
                _check_exists([reply.verdict])
                if reply.verdict is Verdict.CROWDED:
                    raise ValidationError(_CROWDED)
                if reply.verdict is Verdict.OK:
                    return issuer, reply
            others = tuple(node for node in nodes.homes + nodes.stand_ins if node != issuer)
            home_count = max(1, len(nodes.homes) - (issuer in nodes.homes))
            nodes = Preference(others[:home_count], others[home_count:])
        raise UnavailableError(f"No node took the write from zone {request.zone}{cause}.")

    async def _choose_issuer(self, request: _Request, key: bytes) -> str:
        """A node that has just answered: preferably a home, and then one in the caller's zone."""
        since = asyncio.get_running_loop().time() - JUST_NOW_S
        heard = [n for n in request.nodes.homes if self._answered_at.get((request.zone, n), since) > since]
        if not heard:
            nothing = Fetch(request.shelf, Span(request.table.id, key, key))
            asked = Round(request.nodes, partial(self._send, request, nothing), lambda _: None)
            if not await asked.quorum(1):
                _check_exists(asked.refusals)
                raise _too_few(request.zone, 0, 1)
            heard = list(asked.replies)
        zone_of = self.replicas.topology.zone_of
        return min(heard, key=lambda n: (n not in request.nodes.homes, zone_of.get(n) != request.zone))

    def _send(self, request: _Request, call: Call[RowsReply], node: str) -> asyncio.Future[RowsReply]:
        reply = self.replicas.network.send(request.zone, node, call, request.deadline.local)
        reply.add_done_callback(partial(self._note_answer, (request.zone, node), reply.get_loop().time()))
        return reply

    def _write(self, request: _Request, call: Call[RowsReply], node: str) -> asyncio.Future[RowsReply]:
        if node in request.nodes.homes:
            return self._send(request, call, node)
        with flows.purpose(flows.Kind.HINT):
            return self._send(request, call, node)

    def _note_answer(self, link: tuple[str, str], sent_at: float, reply: asyncio.Future[RowsReply]) -> None:
        """By when it was asked, or a slow node would be the last heard from, and so the next issuer."""
        if reply.cancelled() or reply.exception():
            self._answered_at.pop(link, None)
        else:
            self._answered_at[link] = sent_at

    def _report(self, table: Table, written: Round) -> None:
        if rows := [row for reply in written.replies.values() for row in reply.rows]:
            # Only nodes that found a conflict send their row, so this join may still be partial.
            row = join(rows)
            self.replicas.report_conflicts(table, [row] if len(row.siblings) > 1 else [])

    def _repair(self, request: _Request, span: Span, asked: Round) -> None:
        """Repairs keep the read's deadline. With a new one, they could land after a tombstone was reaped."""
        rows = joined_piece(span, asked.replies.values()).rows
        for node in asked.homes:
            if node in asked.replies:
                held = {row.key: row for row in asked.replies[node].rows}
                if lacking := [row for row in rows if not is_same(held.get(row.key), row)]:
                    with flows.purpose(flows.Kind.REPAIR):
                        repair = self._send(request, _absorb(request, lacking), node)
                    repair.add_done_callback(partial(self._note_repair, request, node))

    def _note_repair(self, request: _Request, node: str, repair: asyncio.Future[RowsReply]) -> None:
        if not repair.cancelled() and not repair.exception() and (reply := repair.result()).figure:
            self.replicas.observer.read_repaired(request.table, request.zone, node, reply.figure)
            self.replicas.report_conflicts(request.table, reply.rows)


def joined_piece(span: Span, replies: Iterable[RowsReply]) -> Piece:
    """A reply that was cut short says nothing of later keys, so the piece ends with the shortest."""
    copies: dict[bytes, list[VersionedRow]] = {}
    ends = []
    for reply in replies:
        if reply.figure:
            ends.append(reply.rows[-1].key)
        for row in reply.rows:
            copies.setdefault(row.key, []).append(row)
    keys = sorted(copies, reverse=not span.forward)
    if not ends:
        return Piece(_joined(copies, keys), None)
    last = min(ends) if span.forward else max(ends)
    return Piece(_joined(copies, keys[: keys.index(last) + 1]), span.past(last))


def _joined(copies: Mapping[bytes, list[VersionedRow]], keys: list[bytes]) -> list[VersionedRow]:
    return [join(copies[key]) for key in keys]


def _absorb(request: _Request, rows: list[VersionedRow]) -> Absorb:
    kind = AbsorbBuffered if settings_of(request.table).buffered else Absorb
    return kind(request.shelf, request.deadline.unix_ms, rows)


def _check_exists(verdicts: Iterable[Verdict]) -> None:
    if Verdict.DELETED in verdicts:
        raise StaleSchemaError("The table has been deleted.")


def _too_few(zone: str, reached: int, needed: int) -> UnavailableError:
    return UnavailableError(f"Zone {zone} reaches {reached} of the {needed} nodes that this request needs.")


def _unknown(cause: str) -> OutcomeUnknownError:
    return OutcomeUnknownError(f"The write may or may not have happened: {cause}.")
