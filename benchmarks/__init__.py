"""Measurements on real parts. docs/benchmarks.md has the figures and the method."""
