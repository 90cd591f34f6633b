"""Planning and judging a shake. Nothing here needs Django, or knows the time unless it is told."""
