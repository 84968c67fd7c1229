"""Watching a job's desktop, and taking it over."""
