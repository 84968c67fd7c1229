"""Bounds on how many jobs use one account or record at a time."""
