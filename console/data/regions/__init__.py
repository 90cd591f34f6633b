"""Regions and global tables: the engine's duties for them, and the writes that lost."""
