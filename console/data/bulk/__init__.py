"""Bulk edits and undo: a preview, and then a job that writes each of its items once."""
