"""Submitting, finding and steering single jobs."""
