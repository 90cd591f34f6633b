"""Changing many items of a table, each of them once: bulk edits and undo."""
