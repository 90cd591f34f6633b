"""Workloads drive a scratch table through the wire endpoint. `registry` has them by name."""
