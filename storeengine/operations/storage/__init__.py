"""How items, index entries and stream records are kept in the replicated ranges."""
