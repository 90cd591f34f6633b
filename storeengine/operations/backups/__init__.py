"""On-demand backups: their operations, their rows, and copying a table into and out of them."""
