"""The audit: who changed or broke what."""
