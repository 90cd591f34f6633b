"""How much of their capacity tables and indexes use: recorded, shared between processes, and shown."""
