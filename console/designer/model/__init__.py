"""What a design is, and what follows from it."""
