"""Replay where applications name their elements."""
