"""Point-in-time recovery: reading tables as they were, and what changed them."""
