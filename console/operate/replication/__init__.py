"""Replication made visible: the flows of writes between zones and nodes, and one key on every node."""
