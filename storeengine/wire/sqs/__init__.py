"""SQS's JSON protocol, over storeengine.queues."""
