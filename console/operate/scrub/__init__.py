"""Scrubs: runs that compare the replicas of every range, and repair one that differs."""
