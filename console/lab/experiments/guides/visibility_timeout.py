"""A consumer dies holding a message, and another gets it after the visibility timeout."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import pairwise
from string import ascii_uppercase

from console.lab.experiments.consumers import Delivery, Job, Plan
from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Cell, Marked, Numbers, Result, Span, Table, Timeline
from console.lab.experiments.lab import Lab
from console.lab.workloads.settings import Setting

# With two, one is free to take the message should it come back while the other works.
_SURVIVORS = 2
_WATCH_S = 55


def _run(lab: Lab, values: Values) -> Result:
    plan = Plan(**values)
    lab.step("Sending a message to a scratch queue")
    job = Job(lab.connect(), lab.name("jobs"), plan)
    job.watch()
    names = [f"Consumer {letter}" for letter in ascii_uppercase[: plan.deaths + _SURVIVORS]]
    lab.step(f"{len(names)} consumers compete for it")
    with ThreadPoolExecutor(len(names)) as threads:
        consumers = [threads.submit(job.consume, name, lab.connect()) for name in names]

        def is_over() -> bool:
            return job.watch() or any(one.done() and one.exception() for one in consumers)

        try:
            lab.wait_for(is_over, "the message to be deleted", _WATCH_S)
        finally:
            job.end()
        watched_s = job.now()
    for consumer in consumers:
        consumer.result()

    deliveries = job.deliveries
    died = sum(one.dies for one in deliveries)
    finished = len(deliveries) - died
    headline: dict[str, Cell] = {
        "Deliveries": len(deliveries),
        "Consumers that died": died,
        "Times finished": Marked(finished, "good" if finished == 1 else "bad"),
    }
    facts = {
        "message_id": job.message_id,
        "deliveries": [asdict(one) for one in deliveries],
        "died": died,
        "finished": finished,
        "last_state": job.states[-1][1],
    }
    figures = [Numbers("One message", headline), _timeline(job, names, watched_s), _table(deliveries)]
    return Result(_conclusion(job, plan, watched_s), figures, facts)


def _timeline(job: Job, names: list[str], watched_s: float) -> Timeline:
    ends = [at_s for at_s, _ in job.states[1:]] + [watched_s]
    lanes = {
        "The message": [Span(state, at_s, end) for (at_s, state), end in zip(job.states, ends, strict=True)]
    }
    # Those that got it come first, in their order.
    lanes |= {name: [] for name in [*(one.consumer for one in job.deliveries), *names]}
    for one in job.deliveries:
        label = "works, dies" if one.dies else "works, deletes"
        lanes[one.consumer].append(Span(label, one.received_s, one.ended_s, "bad" if one.dies else "good"))
        lanes[one.consumer] += [Span("extends", at_s) for at_s in one.extended_s]
    note = "The first lane samples the queue's counts, and can miss a short wait. Idle consumers poll."
    return Timeline("Who held the message", lanes, note=note)


def _table(deliveries: list[Delivery]) -> Table:
    rows: list[list[Cell]] = [
        [
            one.consumer,
            round(one.received_s, 1),
            one.receive_count,
            len(one.extended_s),
            Marked("Died", "bad") if one.dies else Marked("Deleted it", "good"),
        ]
        for one in deliveries
    ]
    return Table(
        "Deliveries", ["To", "Seconds after the send", "Receive count", "Extensions", "Outcome"], rows
    )


def _conclusion(job: Job, plan: Plan, watched_s: float) -> str:
    sentences = []
    for earlier, later in pairwise(job.deliveries):
        hidden_s = later.received_s - max([earlier.received_s, *earlier.extended_s])
        was_dead = earlier.dies and (earlier.ended_s or 0) <= later.received_s
        what = "died holding the message" if was_dead else "had not deleted the message in time"
        since = "the last extension" if earlier.extended_s else "that receive"
        sentences.append(
            f"{earlier.consumer} {what}, and {later.consumer} got it {hidden_s:.1f} s after {since}."
        )
    if sentences:
        sentences.append(f"The visibility timeout is {plan.visibility_s} s.")
    else:
        only = job.deliveries[0]
        how = ", extending its timeout as it worked" if only.extended_s else ""
        sentences.append(f"{only.consumer} kept the message to itself{how}, and deleted it.")
    finished = sum(not one.dies for one in job.deliveries)
    sentences.append(
        "The job was finished once." if finished == 1 else f"The job was finished {finished} times."
    )
    since_s, state = job.states[-1]
    sentences.append(f"The message was {state} for the last {watched_s - since_s:.1f} s of the run.")
    return " ".join(sentences)


EXPERIMENT = Experiment(
    number=8,
    name="visibility-timeout",
    title="A consumer dies",
    question="What becomes of a message whose consumer dies at work?",
    method=(
        "Send one message to a new queue, and let several consumers poll for it.",
        "The first to get it dies half way through its work: it hangs up, and never calls `DeleteMessage`.",
        "A consumer that lives finishes the work and deletes the message.",
        "Go on polling for longer than the timeout, to see whether the message comes back.",
    ),
    lesson=(
        "A receive does not remove a message. It hides it for the visibility timeout, and only a delete "
        "removes it, so a death costs time and loses nothing. But the queue cannot tell a dead consumer from "
        "a slow one: work that outlasts the timeout is done twice. Keep the timeout short, extend it with "
        "`ChangeMessageVisibility` while you work, and make the work safe to repeat. Give the queue a "
        "dead-letter queue too, or a message that kills its consumers goes round until it expires."
    ),
    settings=(
        Setting("visibility_s", 3, "How long a receive hides the message, in seconds", most=6),
        Setting("work_ms", 1500, "How long the job takes, in ms", least=0, most=6000),
        Setting("deaths", 1, "How many consumers die, one after the other", least=0, most=3),
        Setting("heartbeat", False, "Whether a consumer keeps extending the timeout while it works"),
    ),
    run=_run,
    variations={
        "Control: nobody dies": {"deaths": 0},
        "Slow, but alive": {"deaths": 0, "work_ms": 5000},
        "Slow, with a heartbeat": {"deaths": 0, "work_ms": 5000, "heartbeat": True},
    },
)
