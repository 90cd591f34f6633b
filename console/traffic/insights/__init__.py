"""Finds waste and mistakes in traffic, each with its evidence, its price and its fix."""
