"""Which tables, backups and queues exist. Every process keeps a copy of that in memory."""
