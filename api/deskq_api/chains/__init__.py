"""Batches whose rows are the done rows of another."""
