"""What users store: tables, queues and sequences, their backups, and the files they come from."""
