"""Counts and latencies of DynamoDB requests: recording, charting and thinning."""
