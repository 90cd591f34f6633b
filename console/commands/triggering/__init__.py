"""`ringside trigger`, which runs a handler on the side of the user."""
