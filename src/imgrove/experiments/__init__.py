"""Simulated people and the papers' experiments, on labelled collections."""
