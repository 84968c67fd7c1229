"""Notices when Redis has gone back in time, by a journal that is kept outside it."""
