"""Shakes: a command is run again and again under faults, and judged by the data that it leaves.

The user's side runs the command. Here each run is planned, given its sandbox and faults, and judged.
"""
