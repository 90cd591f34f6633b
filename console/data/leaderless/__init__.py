"""Leaderless tables in the console: their settings, conflicts and counts, and their upkeep."""
