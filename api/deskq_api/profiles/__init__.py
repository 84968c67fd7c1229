"""Kept sign-ins."""
