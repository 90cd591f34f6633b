"""`make bench`: speed beside moto and dynalite. docs/reference/speed.md has the method."""
