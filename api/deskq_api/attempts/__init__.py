"""One worker's go at one job."""
