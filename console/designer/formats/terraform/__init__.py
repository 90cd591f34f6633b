"""Terraform's configuration, state and plans, as the tables of a design."""
