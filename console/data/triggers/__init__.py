"""Triggers: the records of a stream or a queue, delivered to a handler as Lambda would."""
