"""Simulated people, for measuring methods on labelled collections."""
