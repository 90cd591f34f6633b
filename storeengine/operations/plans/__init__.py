"""A read or a write, checked and fitted to its table. Every operation on items goes through these."""
