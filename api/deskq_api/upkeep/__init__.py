"""The chores of every API process, and migrations."""
