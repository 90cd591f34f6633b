"""Drills: a workload, a timeline of faults, and a verdict on the data."""
