"""`pytest --ringside-shake`. The server plans and judges the runs, and this makes them."""
