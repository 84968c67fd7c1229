"""Whoever decides what the desktop does next. A policy never acts."""
