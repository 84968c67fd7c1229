"""Capture, settling, and judging whether the screen has moved on."""
