"""Keeps a piece of work from being done twice: by its key, or by the row that it came from."""
