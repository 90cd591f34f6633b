"""On-demand backups of tables: their list, the job that copies them, and their page and routes."""
