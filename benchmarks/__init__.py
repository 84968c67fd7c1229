"""Measurements on real parts. docs/explanation/benchmarks.md has the figures and the method."""
