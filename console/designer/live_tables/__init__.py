"""Deploying a design as live tables, and making a design from a live table."""
