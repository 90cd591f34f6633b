from console.designer.formats.notes import Notes
from console.designer.formats.reading import read_design
from tests.support.triggers import TEMPLATE

CHANGES = {
    "table": "Orders",
    "start": "oldest",
    "batch_size": 25,
    "max_retries": 2,
    "bisect": True,
    "partial_failures": True,
    "failure_queue": "failed",
    "filters": [{"eventName": ["INSERT"]}],
}


def offered(text, filename):
    notes = Notes()
    _, warnings = read_design(text.encode(), filename, notes=notes)
    return notes.triggers, warnings


def test_a_templates_mappings_of_streams_and_queues_are_offered():
    assert offered(TEMPLATE, "template.yaml") == (
        [
            {"name": "Bill-Changes", **CHANGES, "timeout_s": 12},
            {"name": "Jobs", "queue": "jobs", "timeout_s": 12},
        ],
        [],
    )


def test_a_filter_that_cannot_be_read_is_named():
    triggers, warnings = offered(TEMPLATE.replace('["INSERT"]}', "["), "template.yaml")
    assert "filters" not in triggers[0]
    assert warnings == ["Bill-Changes: Its filtering is left out, as a pattern is not a known JSON object."]
