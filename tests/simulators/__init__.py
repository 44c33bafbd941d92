"""Simulated people, for the tests and the benchmarks."""
