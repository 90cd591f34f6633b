"""From patterns, their counts and sample items to a design. No Django and no I/O."""
