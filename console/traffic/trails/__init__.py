"""Trails: every request of a sandbox for a while, with what it did to the data."""
