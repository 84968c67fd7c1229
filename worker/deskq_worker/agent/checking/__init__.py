"""Reads back what was typed, and judges whether a form may be sent. It sends no input."""
