"""A run for people: its page, its files and its comparison with another. The server draws them all."""
