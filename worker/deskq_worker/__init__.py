"""The worker: takes one job at a time from the queue and carries it out on one desktop."""
