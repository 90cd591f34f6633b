"""Named sequences of increasing numbers, kept in an ordinary table."""
