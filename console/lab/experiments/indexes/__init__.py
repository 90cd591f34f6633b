"""A global index beside a local one: how stale each is, what it costs, and whether it holds writes up."""
