import msgspec

from console.lab.shakes.model.baseline import Difference
from console.lab.shakes.model.observing import Shown
from console.lab.shakes.model.report import Column, Finding, Fix, Report, Row
from pytest_ringside.accepted import read_accepted
from pytest_ringside.shake_text import finding_text, report_text

ID = "resent:UpdateItem:0123456789abcdef"
TRACES = """Traceback (most recent call last):
  File "/app/pay.py", line 9, in <module>
    pay()
  File "/app/.venv/lib/python3.11/site-packages/botocore/client.py", line 659, in _api_call
    return self._make_api_call(operation_name, kwargs)
           ^^^^^^^^^^^^^^^^^^^
\x1b[31mRefused\x1b[0m\r
    at throwDefaultError (/app/node_modules/@smithy/smithy-client/index.js:8:20)
    at async pay (/app/pay.js:4:3)
10%\r100%
"""


def finding(text="points", **changes):
    shown = Shown(pattern=text, keys=[text], outcome=text, is_hit=True, is_retry=False, caller=text)
    usual = Finding(
        **dict.fromkeys(("summary", "request", "caller", "run", "repeat", "output"), text),
        id=ID,
        mistake="twice",
        symptom="data",
        is_accepted=False,
        seen=[],
        operation="UpdateItem",
        around=[shown],
        differences=[Difference("", "Members", False, text, text, "1", "2")],
        more_differences=0,
        fix=Fix("Use a token."),
        runs=3,
    )
    return msgspec.structs.replace(usual, **changes)


def test_no_text_of_a_users_steers_the_terminal_or_spoils_the_line_to_accept(tmp_path):
    odd = "a\x1b]0;title\x07\x1b[2J\x9b\x08\u202e\rb\nc"
    rows = [Row("1", "Scan", odd, 1, {"error": "gave-up"})]
    report = Report(summary=odd, output=odd, findings=[finding(odd)], rows=rows, varying=[(odd, odd)])
    report.columns = [Column("error", "")]
    text = report_text(msgspec.to_builtins(report))
    assert text.replace("\n", "").isprintable()

    (file := tmp_path / "accepted").write_text(text.partition("accepted:\n")[2].partition("\n\n")[0])
    assert read_accepted(file) == [ID]


def test_output_keeps_the_users_own_frames():
    text = finding_text(msgspec.to_builtins(finding(output=TRACES)))
    assert [line.strip() for line in text.partition("ends:\n")[2].partition("\n\n")[0].splitlines()] == [
        "Traceback (most recent call last):",
        'File "/app/pay.py", line 9, in <module>',
        "pay()",
        "Refused",
        "at async pay (/app/pay.js:4:3)",
        "100%",
    ]


def test_what_is_no_new_finding_is_brief_and_the_verdict_is_last():
    cells = {"error": "gave-up", "short-page": "not-tried", "stale-read": "undecided", "throttle": "survived"}
    report = Report(
        verdict="passed",
        summary="No new finding.",
        seconds=3.2,
        runs=9,
        columns=[Column(name, "") for name in cells],
        rows=[Row("1", "Scan", "Scan Members", 1, cells)],
        findings=[finding(is_accepted=True)],
        irregular=["PutItem Members"],
        varying=[("Members", "at"), ("Members", "")],
        unused_accepted=["page:Scan:0000000000000000"],
    )
    assert report_text(msgspec.to_builtins(report), link="the link").split("\n\n") == [
        f"Accepted:\n  {ID}  points",
        "Listed in .ringside-accepted, but not found by this shake:\n  page:Scan:0000000000000000",
        "Gave up openly with the injected error, which is not a finding:\n  Scan Members  (error)",
        "Could not be judged:\n  Scan Members  (stale-read)",
        "Not tried:\n  Scan Members  (short-page)",
        "Not tried, as only some clean runs send it:\n  PutItem Members",
        "Differs between clean runs, so it is never reported:\n  Members: at, which items it holds",
        "No new finding.\nShook 1 pattern in 9 runs, one at a time, in 3 s.\nthe link",
    ]
