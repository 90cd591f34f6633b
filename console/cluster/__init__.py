"""The cluster as the control database keeps it, and each process's way into it."""
