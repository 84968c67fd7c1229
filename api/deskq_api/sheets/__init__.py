"""Spreadsheets, for callers that have no Python."""
