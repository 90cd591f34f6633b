"""Patterns ranked by what they cost."""
