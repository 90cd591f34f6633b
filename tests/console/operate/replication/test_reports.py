import asyncio

from console.operate.replication import publisher
from console.operate.replication.reports import MAX_SAMPLES_PER_REPORT, Reporter
from storeengine.nodes.flows import Flow, Kind, Ledger

NAMES = {1: "carts"}


def test_a_flood_is_sampled_without_hiding_a_repair_or_losing_a_count():
    ledger = Ledger()
    for number in range(500):
        ledger.flows["a", f"n{number}", 1, Kind.SHIPMENT] = Flow(writes=1000, last_at=99.8)
    ledger.flows["b", "n1#7", 1, Kind.REPAIR] = Flow(writes=1, last_at=99.9)
    ledger.flows["b", "n1", 2, Kind.APPEND] = Flow(writes=5, last_at=99.9)
    report = Reporter(ledger, "p").report(100, NAMES)
    assert len(report.samples) == MAX_SAMPLES_PER_REPORT
    assert [sample.node for sample in report.samples if sample.kind is Kind.REPAIR] == ["n1"]
    assert sum(count.writes for count in report.counts) == 500_001


def test_a_call_is_sampled_once_and_what_happened_unwatched_is_no_rate():
    ledger = Ledger()
    reporter = Reporter(ledger, "p")
    flow = ledger.flows["a", "n1", 1, Kind.APPEND]
    reporter.report(10, NAMES)
    flow.writes, flow.last_at = 9000, 50
    report = reporter.report(100, NAMES)
    assert (report.counts[0].per_s, report.samples) == (0, [])

    flow.writes, flow.last_at = 9010, 100.4
    first, second = reporter.report(100.5, NAMES), reporter.report(101, NAMES)
    assert (first.counts[0].per_s, second.counts[0].per_s) == (20, 10)
    assert len(first.samples) == 1
    assert second.samples == first.samples
    last = [reporter.report(now, NAMES) for now in (102, 103)][-1]
    assert (last.counts[0].writes, last.counts[0].per_s, last.samples) == (9010, 0, [])


async def test_nothing_is_published_unless_somebody_is_watching(monkeypatch):
    stored = asyncio.Queue()
    looks = asyncio.Queue()
    monkeypatch.setattr(publisher, "in_control_database", lambda *arguments: stored.put(arguments))
    monkeypatch.setattr(publisher, "_TIDY_S", 0.001)
    flows = publisher.FlowPublisher(Ledger(), lambda: looks.put_nowait(None) or [])
    task = asyncio.create_task(flows.run())
    async with asyncio.timeout(30):
        await flows.hear_watcher("")
        for _ in range(3):
            await looks.get()
        assert stored.empty()
        await flows.hear_watcher("flows")
        await stored.get()
    task.cancel()
