"""Capture, settling and input, behind the `Desktop` protocol."""
