"""Whole shakes in memory. A program is a coroutine function that is given an `Sdk`, and raises to fail."""

from itertools import count

import orjson

from console.lab.shakes.model.baseline import Baseline
from console.lab.shakes.model.conducting import Conductor
from console.lab.shakes.model.reporting import report_of
from console.lab.shakes.model.state import Ending, Shake
from console.traffic.model.aims import aims_of_request
from console.traffic.model.parts import pattern_of
from console.traffic.model.steps import Stretch, step_of
from storeengine import sandboxes
from storeengine.faults.injector import Injector
from storeengine.wire.fault_rules import rule_of
from tests.support.dynamodb import table_request
from tests.support.endpoint import LIST, Endpoint

RETRIED = ("InternalServerError", "ThrottlingException")


class ServiceError(Exception):
    pass


class HangError(Exception):
    """A program raises it to take longer than `args[0]` seconds."""


class Sdk:
    """One run's sandbox, with a client that retries as the real ones do."""

    def __init__(self, shots, run, now_s):
        self.run, self.now_s, self.attempts = run, now_s, 3
        self.trail, self.table = Stretch(), "shop"
        rules = [rule_of(number, body["kind"], body) for number, body in enumerate(_faults(shots))]
        self._remaining = {rule.id: rule.count for rule in rules}
        self.injector = Injector(self)
        self.injector.set_rules(rules)
        self.injector.watched, self.injector.patterns_of = {sandboxes.DEFAULT}, aims_of_request
        self._endpoint, self._calls = Endpoint(injector=self.injector, note=self._note), count()

    def is_in_force(self, rule):
        return True

    async def claim(self, rule):
        self._remaining[rule.id] -= 1
        return self._remaining[rule.id] >= 0

    async def call(self, operation, **request):
        headers = LIST | {
            "X-Amz-Target": f"DynamoDB_20120810.{operation}",
            "amz-sdk-invocation-id": f"call-{next(self._calls)}",
        }
        named = {} if operation.startswith("Batch") else {"TableName": self.table}
        for _ in range(self.attempts):
            reply = await self._endpoint.request(orjson.dumps(named | request), headers=headers)
            if reply.code not in RETRIED:
                break
        if reply.code:
            raise ServiceError(reply.code)
        return reply.json

    async def create(self, name="shop"):
        self.table = name
        await self.call("CreateTable", **table_request(name, pk="S", sk="N"))

    def _note(self, trace):
        pattern, _ = pattern_of(trace)
        self.trail.patterns[pattern.digest] = pattern
        self.trail.steps.append(step_of(trace, self.now_s, pattern.digest, keeps_values=True))


async def shake(program, check=None, *, seconds=600, jobs=1, accepted=()):
    """Returns its report. Each run takes a second of its own clock, unless it hangs."""
    state, evidence, now_s = Shake(seconds, jobs, list(accepted)), {}, 0.0
    baselines = {}

    def baseline_of(numbers):
        if numbers not in baselines:
            baselines[numbers] = Baseline([evidence[number].leavings for number in numbers])
        return baselines[numbers]

    conductor = Conductor(state, evidence, baseline_of)
    while not state.is_over:
        runs = list(iter(lambda now_s=now_s: conductor.next_run(now_s), None))
        assert runs or state.is_over
        for run in runs:
            sdk = Sdk([] if run.trial is None else state.trials[run.trial].shots, run, now_s)
            ending = await _ending(program, sdk)
            trail, sdk.trail = sdk.trail, Stretch()
            if check and ending.status is not None:
                sdk.injector.set_rules([])
                ending.check_status = (await _ending(check, sdk)).status
            now_s = max(now_s, run.started_s + ending.seconds)
            conductor.finish(run, now_s, ending, trail, {})
    return report_of(state, now_s, "again {run}")


async def _ending(program, sdk):
    try:
        await program(sdk)
    except HangError as error:
        return Ending(None, sdk.run.limit_s) if error.args[0] > sdk.run.limit_s else Ending(0, error.args[0])
    except (ServiceError, AssertionError, KeyError) as error:
        return Ending(1, 1.0, repr(error))
    return Ending(0, 1.0)


def _faults(shots):
    return [fault for shot in shots for fault in shot.faults]
