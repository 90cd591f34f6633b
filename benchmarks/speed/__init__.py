"""`make bench`: Ringside's speed, beside moto's server and dynalite. docs/speed.md has the method."""
