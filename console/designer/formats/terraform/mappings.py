"""Lambda's event source mappings, which are offered as triggers."""

from console.designer.formats.notes import Notes
from console.designer.formats.terraform.instances import Arguments, Instance
from console.designer.formats.triggers import offer


def offer_mapping(instance: Instance, notes: Notes) -> None:
    given = Arguments(instance.values, notes.about(instance.address))
    mapping = given.renamed(
        EventSourceArn="event_source_arn",
        StartingPosition="starting_position",
        BatchSize="batch_size",
        MaximumBatchingWindowInSeconds="maximum_batching_window_in_seconds",
        MaximumRetryAttempts="maximum_retry_attempts",
        MaximumRecordAgeInSeconds="maximum_record_age_in_seconds",
        BisectBatchOnFunctionError="bisect_batch_on_function_error",
        FunctionResponseTypes="function_response_types",
    )
    on_failure = given.block("destination_config").block("on_failure")
    mapping["DestinationConfig"] = {"OnFailure": on_failure.renamed(Destination="destination_arn")}
    filters = given.block("filter_criteria").blocks("filter")
    mapping["FilterCriteria"] = {"Filters": [each.renamed(Pattern="pattern") for each in filters]}
    offer(instance.address.replace(f"{instance.type}.", ""), mapping, {}, notes)
