"""The PostgreSQL servers behind the nodes: finding, checking and setting them up."""
