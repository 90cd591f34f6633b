"""Rebuilding the ranges that have lost most of their disks: showing what that may lose, and then doing it."""
