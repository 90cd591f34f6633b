"""Saved designs."""
