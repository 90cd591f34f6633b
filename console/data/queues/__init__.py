"""Queues in the console: their catalog, upkeep, REST routes and pages."""
