"""Designs that are made from traffic."""
