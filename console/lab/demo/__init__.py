"""A small shop table with light traffic, so that a new cluster has something to show."""
