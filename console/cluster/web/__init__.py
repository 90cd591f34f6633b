"""The cluster's pages and REST endpoints."""
