"""What patterns, counts and records are. No Django and no I/O."""
