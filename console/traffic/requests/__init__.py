"""Finding and explaining single requests."""
