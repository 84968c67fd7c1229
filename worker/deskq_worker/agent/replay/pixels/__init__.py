"""Replay where there are only pixels."""
