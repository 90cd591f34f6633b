"""Queries and scans as things of their own: saved, exported, or written as code."""
