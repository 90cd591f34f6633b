"""Runs drills at set times, and posts their results to webhooks."""
