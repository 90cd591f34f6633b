"""Checkers judge a saved history. They do no I/O, and report only what the history proves."""
