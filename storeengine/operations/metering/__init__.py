"""Capacity: admitting work, counting its units and refusing it."""
