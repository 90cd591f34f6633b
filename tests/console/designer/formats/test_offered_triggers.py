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


TERRAFORM = """
resource "aws_dynamodb_table" "orders" {
  name         = "Orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "pk"
  attribute {
    name = "pk"
    type = "S"
  }
}
resource "aws_sqs_queue" "failed" {
  name = "failed"
}
resource "aws_lambda_event_source_mapping" "changes" {
  event_source_arn               = aws_dynamodb_table.orders.stream_arn
  starting_position              = "TRIM_HORIZON"
  batch_size                     = 25
  maximum_retry_attempts         = 2
  bisect_batch_on_function_error = true
  function_response_types        = ["ReportBatchItemFailures"]
  destination_config {
    on_failure {
      destination_arn = aws_sqs_queue.failed.arn
    }
  }
  filter_criteria {
    filter {
      pattern = jsonencode({ eventName = ["INSERT"] })
    }
  }
}
variable "arn" {}
resource "aws_lambda_event_source_mapping" "other" {
  event_source_arn = var.arn
}
"""


def test_terraforms_mappings_are_offered_if_their_source_is_known():
    triggers, [warning] = offered(TERRAFORM, "main.tf")
    assert triggers == [{"name": "changes", **CHANGES}]
    assert warning.startswith("other: Its source depends on")
