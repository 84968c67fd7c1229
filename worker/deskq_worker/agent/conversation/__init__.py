"""Talking to a model: the transcript, its budget, and recovery from faults."""
