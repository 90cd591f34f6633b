from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from console.lab.schedules.cron import CronError, next_after


def after(expression, moment, zone=UTC):
    found = next_after(expression, datetime.fromisoformat(f"{moment}Z"), zone)
    return found.strftime("%Y-%m-%d %H:%M")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("* * * * *", "2026-01-02 10:31"),
        ("30 10 * * *", "2026-01-03 10:30"),
        ("*/20 * * * *", "2026-01-02 10:40"),
        ("5/20 9-11 * * *", "2026-01-02 10:45"),
        ("0 3 * * MON-fri", "2026-01-05 03:00"),
        ("0 0 * * 7", "2026-01-04 00:00"),
        ("0 0 31 feb,mar *", "2026-03-31 00:00"),
        ("0 0 29 2 *", "2028-02-29 00:00"),
        ("0 0 20 * tue", "2026-01-06 00:00"),
        ("0 0 */2 * tue", "2026-01-13 00:00"),
        ("@midnight", "2026-01-03 00:00"),
        ("0 0 * * mon-sun", "2026-01-03 00:00"),
        ("0 0 * * mon-sun/6", "2026-01-04 00:00"),
        ("0 0 * * sun-sun", "2026-01-04 00:00"),
        ("0 0 * * 0-sun", "2026-01-04 00:00"),
        ("0 0 L * *", "2026-01-31 00:00"),
        ("0 0 * * mon#2", "2026-01-12 00:00"),
        ("@monthly", "2026-02-01 00:00"),
    ],
)
def test_the_next_time_after_a_friday_morning(expression, expected):
    assert after(expression, "2026-01-02 10:30") == expected


def test_a_change_of_the_clocks_neither_skips_nor_repeats_a_run():
    oslo = ZoneInfo("Europe/Oslo")
    assert after("30 2 * * *", "2026-03-28 12:00", oslo) == "2026-03-29 01:30"
    assert after("30 2 * * *", "2026-10-24 12:00", oslo) == "2026-10-25 00:30"
    assert after("30 2 * * *", "2026-10-25 00:30", oslo) == "2026-10-26 01:30"
    assert after("30 2 * * *", "2026-03-29 01:10", oslo) == "2026-03-29 01:30"
    assert after("0 */2 * * *", "2026-03-28 23:00", oslo) == "2026-03-29 01:00"
    assert after("0 */2 * * *", "2026-10-25 00:00", oslo) == "2026-10-25 03:00"


@pytest.mark.parametrize("hours", ["*", "0-23"])
@pytest.mark.parametrize("night", ["2026-03-28 23:00Z", "2026-10-24 23:00Z"])
def test_every_quarter_of_an_hour_keeps_its_pace_while_the_clocks_change(hours, night):
    times = [datetime.fromisoformat(night) + timedelta(minutes=15 * step) for step in range(17)]
    assert [next_after(f"*/15 {hours} * * *", at, ZoneInfo("Europe/Oslo")) for at in times[:-1]] == times[1:]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("* * * *", "five fields"),
        ("* * * * * *", "five fields"),
        ("@reboot", "five fields"),
        ("*/90 * * * *", "step"),
        ("0 0 */31 2 mon#5", "never"),
        ("60 * * * *", "minute must be from 0 to 59"),
        ("* * * * someday", "weekday"),
        ("* 5-2 * * *", "backwards"),
        ("*/0 * * * *", "step"),
        ("1,,2 * * * *", "minute must be"),
        ("\N{SUPERSCRIPT TWO} * * * *", "minute must be"),
        ("0 0 30 2 *", "never"),
    ],
)
def test_a_bad_expression_names_its_cause(expression, cause):
    with pytest.raises(CronError, match=cause):
        after(expression, "2026-01-02 10:30")
