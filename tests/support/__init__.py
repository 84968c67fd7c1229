"""Real parts for tests and benchmarks to run on. Only the model is scripted."""
