"""Recordings: the patterns of a stretch of traffic, kept to be priced, compared and committed."""
