"""`ringside shake`. The cluster plans and judges the runs, and this side only makes them."""
