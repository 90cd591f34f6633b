"""What the operations need to know of tables and backups. The console provides it."""
