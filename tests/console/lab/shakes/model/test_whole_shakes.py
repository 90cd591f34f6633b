import random
from contextlib import suppress
from itertools import count

import pytest

from console.lab.shakes.model.happenings import Shot
from tests.support.dynamodb import key, puts
from tests.support.shakes_in_memory import HangError, Sdk, ServiceError, shake

ONE = {":n": {"N": "1"}}
OF_A = {"KeyConditionExpression": "pk = :a", "ExpressionAttributeValues": {":a": {"S": "a"}}}


def put(sdk, partition, sort=0, **numbers):
    return sdk.call("PutItem", Item=key(partition, sort) | {n: {"N": str(v)} for n, v in numbers.items()})


def add(sdk, amount=1, partition="a"):
    values = {":n": {"N": str(amount)}}
    return sdk.call(
        "UpdateItem",
        Key=key(partition, 0),
        UpdateExpression="ADD points :n",
        ExpressionAttributeValues=values,
    )


def made_up(sdk):
    return f"{random.Random(sdk.run.number).getrandbits(64):016x}"


def cells(report, operation):
    return next(row.cells for row in report.rows if row.operation == operation)


def mistakes(report):
    return sorted((finding.mistake, finding.operation, finding.symptom) for finding in report.findings)


async def counts(sdk):
    await sdk.create()
    await add(sdk)
    await add(sdk)


async def test_an_addition_that_is_sent_again_is_found_and_can_be_repeated():
    report = await shake(counts)
    [finding] = report.findings
    assert (report.verdict, finding.runs) == ("failed", 3)
    assert finding.summary.startswith("`ADD points` on shop was applied twice")
    [difference] = finding.differences
    assert (difference.attribute, difference.clean, difference.shaken) == ("points", "2", "3")
    assert [(one.is_hit, one.is_retry) for one in finding.around[-2:]] == [(True, False), (False, True)]
    assert cells(report, "UpdateItem") == {
        "lost-reply": "finding",
        **dict.fromkeys(("throttle", "conflict", "error"), "gave-up"),
        **dict.fromkeys(("throttle-once", "error-once"), "survived"),
    }
    sdk = Sdk([Shot.parse(finding.repeat.removeprefix("again "))], None, 0)
    await counts(sdk)
    assert (await sdk.call("GetItem", Key=key("a", 0)))["Item"]["points"] == {"N": "3"}


async def test_a_finding_names_only_the_actions_that_add_up():
    async def program(sdk):
        await sdk.create()
        update = "SET kind = :n, seen = if_not_exists(seen, :n) + :n REMOVE gone ADD points :n"
        await sdk.call("UpdateItem", Key=key("a", 0), UpdateExpression=update, ExpressionAttributeValues=ONE)

    [finding] = (await shake(program)).findings
    assert finding.summary.startswith("`SET seen = if_not_exists(seen, {}) + {} ADD points` on shop was")


async def test_made_up_names_keys_and_amounts_do_not_hide_it():
    async def program(sdk):
        await sdk.create(f"shop-{made_up(sdk)}")
        await add(sdk, int(made_up(sdk)[:6], 16), made_up(sdk))

    [finding] = (await shake(program)).findings
    assert [(one.clean, one.shaken) for one in finding.differences] == [
        ("added to 1 time", "added to 2 times")
    ]


async def test_an_accepted_finding_is_listed_and_passes():
    [finding] = (await shake(counts)).findings
    report = await shake(counts, accepted=[finding.id, "stale:GetItem:0123456789abcdef"])
    assert (report.verdict, report.findings[0].is_accepted) == ("passed", True)
    assert cells(report, "UpdateItem")["lost-reply"] == "accepted"
    assert report.unused_accepted == ["stale:GetItem:0123456789abcdef"]


@pytest.mark.parametrize("is_sound", [False, True])
async def test_a_write_that_fails_its_own_condition(is_sound):
    async def program(sdk):
        await sdk.create()
        token = {"S": made_up(sdk)}
        condition = "attribute_not_exists(pk)" + " OR mine = :mine" * is_sound
        values = {"ExpressionAttributeValues": {":mine": token}} if is_sound else {}
        await sdk.call("PutItem", Item=key("a", 0) | {"mine": token}, ConditionExpression=condition, **values)

    assert mistakes(await shake(program)) == ([] if is_sound else [("own-write", "PutItem", "failed")])


@pytest.mark.parametrize(
    ("counter", "adds", "is_found"),
    [("version", False, False), ("version", True, True), ("visits", False, True)],
)
async def test_optimistic_locking_may_write_the_same_again(counter, adds, is_found):
    clock = count(1_800_000_000)

    async def program(sdk):
        sdk.now_s = 1_800_000_000
        await sdk.create()
        await put(sdk, "a", money=0, **{counter: 1})
        while True:
            item = (await sdk.call("GetItem", Key=key("a", 0), ConsistentRead=True))["Item"]
            money = int(item["money"]["N"]) * adds + 1 + sdk.run.number
            numbers = {counter: int(item[counter]["N"]) + 1, "money": money, "at": next(clock)}
            try:
                return await sdk.call(
                    "PutItem",
                    Item=item | {name: {"N": str(number)} for name, number in numbers.items()},
                    ConditionExpression=f"{counter} = :seen",
                    ExpressionAttributeValues={":seen": item[counter]},
                )
            except ServiceError as error:
                if error.args[0] != "ConditionalCheckFailedException":
                    raise

    assert mistakes(await shake(program)) == [("own-write", "PutItem", "data")] * is_found


@pytest.mark.parametrize("stops", ["at once", "at an empty page", "at the end"])
async def test_paging(stops):
    async def program(sdk):
        await sdk.create()
        for number in (10, 20, 30):
            await put(sdk, "a", number)
        found, start = 0, {}
        while True:
            page = await sdk.call("Query", ConsistentRead=True, **OF_A, **start)
            found += page["Count"]
            if (
                stops == "at once"
                or "LastEvaluatedKey" not in page
                or (stops != "at the end" and not page["Count"])
            ):
                break
            start = {"ExclusiveStartKey": page["LastEvaluatedKey"]}
        await put(sdk, "total", found=found)

    assert mistakes(await shake(program)) == ([] if stops == "at the end" else [("page", "Query", "data")])


@pytest.mark.parametrize(("tries", "is_found"), [(1, True), (2, True), (99, False)])
async def test_unprocessed_entries_that_are_given_up_in_silence(tries, is_found):
    async def program(sdk):
        await sdk.create()
        left = {"shop": puts(*(key(made_up(sdk), number) for number in range(5)))}
        for _ in range(tries):
            if left:
                left = (await sdk.call("BatchWriteItem", RequestItems=left))["UnprocessedItems"]

    assert mistakes(await shake(program)) == [("unprocessed", "BatchWriteItem", "data")] * is_found


@pytest.mark.parametrize("is_consistent", [False, True])
async def test_a_value_that_is_computed_from_an_old_read(is_consistent):
    async def program(sdk):
        await sdk.create()
        await put(sdk, "a", stock=5)
        await put(sdk, "a", stock=4)
        item = (await sdk.call("GetItem", Key=key("a", 0), ConsistentRead=is_consistent))["Item"]
        await put(sdk, "b", stock=item["stock"]["N"])

    assert mistakes(await shake(program)) == ([] if is_consistent else [("stale", "GetItem", "data")])


@pytest.mark.parametrize(("waits_s", "is_found"), [(2, True), (60, False)])
async def test_a_write_that_is_long_past_is_not_hidden(waits_s, is_found):
    async def program(sdk):
        await sdk.create()
        await put(sdk, "a", stock=5)
        sdk.now_s += waits_s
        assert "Item" in await sdk.call("GetItem", Key=key("a", 0))

    assert mistakes(await shake(program)) == [("stale", "GetItem", "failed")] * is_found


async def test_errors_that_one_handler_swallows_are_one_finding():
    async def program(sdk):
        await sdk.create()
        with suppress(ServiceError):
            await sdk.call("GetItem", Key=key("a", 0))
            await put(sdk, "a")

    report = await shake(program)
    [finding] = report.findings
    assert (finding.mistake, len(finding.seen)) == ("dropped", 5)
    assert [(one.clean, one.shaken) for one in finding.differences] == [('{pk: "a", sk: 0}', "no item")]


async def test_a_swallowed_error_names_the_value_that_it_spoils():
    async def program(sdk):
        await sdk.create()
        tier = 0
        with suppress(ServiceError):
            await sdk.call("GetItem", Key=key("a", 0))
            tier = 2
        await put(sdk, "b", tier=tier)

    [finding] = (await shake(program)).findings
    assert finding.summary.endswith("succeeds, with 0 instead of 2 for `tier` in shop.")


async def test_an_update_of_an_odd_name_is_not_called_a_put():
    async def program(sdk):
        await sdk.create()
        update = {"UpdateExpression": "ADD #v :n", "ExpressionAttributeNames": {"#v": "page views"}}
        await sdk.call("UpdateItem", Key=key("a", 0), ExpressionAttributeValues=ONE, **update)

    [finding] = (await shake(program)).findings
    assert finding.summary.startswith("The update of shop was applied twice")


async def test_a_pass_says_what_it_leaves_open():
    async def whole(sdk):
        await sdk.create()
        await put(sdk, "a")

    async def adds_at_times(sdk):
        await whole(sdk)
        if sdk.run.number != 1:
            await add(sdk)

    async def tidies(sdk):
        await counts(sdk)
        await sdk.call("DeleteItem", Key=key("a", 0))

    async def waits_after_errors(sdk):
        try:
            await whole(sdk)
        except ServiceError as error:
            raise HangError(10**6) from error

    assert (await shake(whole)).summary == "No finding."
    assert (await shake(waits_after_errors)).summary.endswith("5 of the 10 faults could not be judged.")
    assert "leaves no data to compare" in (await shake(tidies)).summary
    report = await shake(adds_at_times)
    assert report.summary.endswith("1 pattern was in only some clean runs, and not tried.")
    assert [words.split()[0] for words in report.irregular] == ["UpdateItem"]


async def test_a_command_that_finds_no_table_is_told_so():
    async def program(sdk):
        with suppress(ServiceError):
            await add(sdk)

    report = await shake(program)
    assert report.verdict == "unknown"
    assert "refused, the first with ResourceNotFoundException" in report.summary


async def test_a_heartbeat_is_not_named_as_the_write_that_was_dropped():
    async def program(sdk):
        await sdk.create()
        for _ in range(2 if sdk.run.number else 3):
            await add(sdk, 1 + sdk.run.number)
        await sdk.call("DeleteItem", Key=key("a", 0))
        with suppress(ServiceError):
            await put(sdk, "b")

    [finding] = (await shake(program)).findings
    assert finding.summary.endswith("without the put to shop.")


async def test_a_mistake_in_the_middle_call_of_a_pattern_is_found():
    async def program(sdk):
        await sdk.create()
        await put(sdk, "a")
        await sdk.call("GetItem", Key=key("z", 0))
        with suppress(ServiceError):
            await put(sdk, "b")
        await put(sdk, "c")

    assert mistakes(await shake(program)) == [("dropped", "PutItem", "data")]


async def test_the_one_read_of_a_loop_that_finds_its_item_is_tried():
    async def program(sdk):
        await sdk.create()
        await put(sdk, "e", tier=2)
        for name in "abcdefghi":
            tier = 0
            with suppress(ServiceError, KeyError):
                tier = (await sdk.call("GetItem", Key=key(name, 0), ConsistentRead=True))["Item"]["tier"]["N"]
            await put(sdk, name, tier=tier)

    assert mistakes(await shake(program)) == [("dropped", "GetItem", "data")]


@pytest.mark.parametrize("is_sound", [False, True])
async def test_a_loop_of_retries_that_ends_in_silence(is_sound):
    async def program(sdk):
        await sdk.create()
        for _ in range(5):
            with suppress(ServiceError):
                await put(sdk, "a")
                return
        assert not is_sound

    assert mistakes(await shake(program)) == ([] if is_sound else [("dropped", "PutItem", "data")])


async def test_a_program_without_retries_gives_up_at_each_error():
    async def program(sdk):
        sdk.attempts = 1
        await counts(sdk)

    report = await shake(program)
    assert (report.verdict, set(cells(report, "UpdateItem").values())) == ("passed", {"gave-up"})


@pytest.mark.parametrize(("waits_s", "symptoms"), [(10**6, ["hung"]), (40, [])])
async def test_a_hang_is_told_from_a_long_wait(waits_s, symptoms):
    async def program(sdk):
        await sdk.create()
        try:
            await sdk.call("PutItem", Item=key("lock", 0), ConditionExpression="attribute_not_exists(pk)")
        except ServiceError as error:
            if error.args[0] == "ConditionalCheckFailedException":
                raise HangError(waits_s) from error
            raise

    assert [finding.symptom for finding in (await shake(program)).findings] == symptoms


@pytest.mark.parametrize(
    ("term", "is_taken", "cell"),
    [
        ({"until": 30}, True, "deferred"),
        ({"until": 30_000}, True, "deferred"),
        ({"leaseDuration": None}, True, "deferred"),
        ({"until": 30}, False, "finding"),
        ({"until": -30, "released": None}, True, "finding"),
    ],
)
async def test_a_release_may_fail_in_silence_only_if_the_lock_runs_out(term, is_taken, cell):
    async def program(sdk):
        sdk.now_s = 1_800_000_000
        await sdk.create()
        now = sdk.now_s * (1000 if term.get("until") == 30_000 else 1)
        lock = key("lock", 0) | {name: {"N": str(now + n if n else 20)} for name, n in term.items()}
        condition = {"ConditionExpression": "attribute_not_exists(holder)"}
        await sdk.call("PutItem", Item=lock, **condition if is_taken else {})
        with suppress(ServiceError):
            await sdk.call("DeleteItem", Key=key("lock", 0))

    assert cells(await shake(program), "DeleteItem")["throttle"] == cell


def update(sdk, expression, condition=None, **numbers):
    more = {"ConditionExpression": condition} if condition else {}
    if numbers:
        more["ExpressionAttributeValues"] = {f":{name}": {"N": str(n)} for name, n in numbers.items()}
    return sdk.call("UpdateItem", Key=key("job", 0), UpdateExpression=expression, **more)


NOW = 1_800_000_000
RELEASES = {
    "removes the holder": ("REMOVE holder", "holder = :me", {"me": 7}),
    "removes the time": ("REMOVE due", None, {}),
    "sets a flag": ("SET isReleased = :yes", "holder = :me", {"yes": 1, "me": 7}),
    "ends the time": ("SET due = :past", "holder = :me", {"past": 0, "me": 7}),
}


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("runs_out", [True, False])
async def test_a_lease_may_be_released_by_an_update(release, runs_out):
    async def program(sdk):
        sdk.now_s = NOW
        await sdk.create()
        await put(sdk, "job", pages=3)
        free = "attribute_not_exists(holder) OR holder = :me OR due < :now"
        due = NOW + 30 if runs_out else 5
        await update(sdk, "SET holder = :me, due = :due", free, me=7, now=NOW, due=due)
        expression, condition, numbers = RELEASES[release]
        with suppress(ServiceError):
            await update(sdk, expression, condition, **numbers)

    assert mistakes(await shake(program)) == ([] if runs_out else [("dropped", "UpdateItem", "data")])


async def test_an_update_of_an_item_that_merely_expires_is_no_release():
    async def program(sdk):
        sdk.now_s = NOW
        await sdk.create()
        await update(sdk, "SET paid = :no, expires = :due", "attribute_not_exists(gone)", no=0, due=NOW + 30)
        with suppress(ServiceError):
            await update(sdk, "SET paid = :yes", "paid = :no", yes=1, no=0)

    assert mistakes(await shake(program)) == [("dropped", "UpdateItem", "data")]


async def moves_money(sdk):
    await sdk.create()
    await put(sdk, "from", money=-5)
    await sdk.call("PutItem", Item=key("to", 0) | {"money": {"N": "5"}}, ConditionExpression="pk <> sk")


async def money_of(sdk):
    with suppress(ServiceError):
        return [int(item["money"]["N"]) for item in (await sdk.call("Scan"))["Items"]]
    return []


async def test_giving_up_halfway_fails_a_check_of_an_invariant():
    async def balances(sdk):
        assert sum(await money_of(sdk)) == 0

    assert mistakes(await shake(moves_money, balances)) == [("half-done", "PutItem", "half-done")]


async def test_giving_up_is_not_held_against_a_check_of_the_final_result():
    async def is_finished(sdk):
        assert 5 in await money_of(sdk)

    assert (await shake(moves_money, is_finished)).verdict == "passed"


async def test_a_check_sees_what_comparing_cannot():
    async def program(sdk):
        await sdk.create()
        await put(sdk, "a", stock=1)
        await put(sdk, "a", stock=2 + sdk.run.number)
        await put(sdk, "b", stock=(await sdk.call("GetItem", Key=key("a", 0)))["Item"]["stock"]["N"])

    async def agree(sdk):
        with suppress(ServiceError):
            items = (await sdk.call("Scan"))["Items"]
            assert len(items) < 2 or items[0]["stock"] == items[1]["stock"]

    assert mistakes(await shake(program)) == []
    assert mistakes(await shake(program, agree)) == [("stale", "GetItem", "check")]


@pytest.mark.parametrize("seed", range(12))
async def test_chance_and_the_clock_are_never_held_against_a_sound_program(seed):
    async def program(sdk):
        chance = random.Random(f"{seed} {sdk.run.number}")
        await sdk.create()
        await put(sdk, "clock", minute=int((sdk.now_s + seed) // 15))
        await put(sdk, "coin", side=int(chance.random() < (0.5, 0.2, 0.05)[seed % 3]))
        for shard in chance.sample(range(6), 5):
            await put(sdk, "shard", shard, seen=1)
        for number in range(4):
            await put(sdk, f"DIE#{number}", eyes=chance.randint(1, 2))

    report = await shake(program)
    assert (report.verdict, report.findings) == ("passed", [])


@pytest.mark.parametrize(
    ("fails_in", "words"), [(0, "status 1 with no faults."), (2, "in one of its runs with no faults")]
)
async def test_a_command_that_fails_cleanly_gets_no_verdict(fails_in, words):
    async def program(sdk):
        await counts(sdk)
        assert sdk.run.number != fails_in

    report = await shake(program)
    assert (report.verdict, report.findings) == ("unknown", [])
    assert words in report.summary
    assert "AssertionError" in report.output


async def test_a_command_that_sends_nothing_gets_no_verdict():
    async def program(sdk):
        pass

    report = await shake(program)
    assert (report.verdict, report.runs) == ("unknown", 1)


async def test_runs_that_cannot_share_the_machine_take_turns():
    async def program(sdk):
        assert not sdk.run.has_had_company
        await counts(sdk)

    alone, together = await shake(program, jobs=3), await shake(counts, jobs=3)
    assert (alone.is_side_by_side, together.is_side_by_side) == (False, True)
    assert mistakes(alone) == mistakes(together) == [("twice", "UpdateItem", "data")]
    assert together.seconds < alone.seconds / 2


async def test_the_likeliest_bug_is_found_within_a_small_budget_and_the_rest_is_named():
    report = await shake(counts, seconds=5)
    assert mistakes(report) == [("twice", "UpdateItem", "data")]
    assert cells(report, "UpdateItem")["error"] == "not-tried"
    assert "no time for" in report.summary
    assert (await shake(counts, seconds=2)).verdict == "unknown"


def totals_up(late_in):
    """In the runs that `late_in` picks, its read misses its write though no fault is set."""

    async def program(sdk):
        await sdk.create()
        await put(sdk, "a")
        found = (await sdk.call("Query", **OF_A))["Count"]
        if late_in(sdk.run):
            sdk.trail.steps[-1].is_unfed, found = True, 0
        await put(sdk, "total", found=found)

    return program


@pytest.mark.parametrize("late", [0, 1, 2])
async def test_an_index_that_is_late_by_itself_hides_no_finding(late):
    expected = mistakes(await shake(totals_up(lambda _: False)))
    assert ("stale", "Query", "data") in expected
    report = await shake(totals_up(lambda run: run.number == late))
    assert mistakes(report) == expected


async def test_an_index_that_is_always_late_gives_no_verdict():
    report = await shake(totals_up(lambda _: True))
    assert "A global index was behind in 8 runs" in report.summary
    assert not report.findings
