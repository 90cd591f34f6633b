"""The Designer's pages and REST endpoints."""
