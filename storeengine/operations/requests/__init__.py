"""Checking the members of a request, and the names that requests use."""
