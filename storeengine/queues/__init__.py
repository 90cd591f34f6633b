"""SQS queues, whose messages are rows of the replicated ranges. `service.Queues` is the way in."""
