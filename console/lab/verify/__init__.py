"""Verify: checks a design's estimate against what its patterns consume on scratch tables."""
