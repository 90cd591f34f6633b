"""Importing and exporting the items of a table."""
