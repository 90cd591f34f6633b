"""Designs from the files that people have, and files from designs."""
