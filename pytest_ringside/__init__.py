"""Ringside's pytest plugin: a cluster, boto3 clients for it, and faults as context managers."""
