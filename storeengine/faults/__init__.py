"""API faults, for any service: which requests they hit, and how often. The service says what a hit does."""
