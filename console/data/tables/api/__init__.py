"""The REST endpoints for tables, their parts and their items."""
