"""Groupings: their journal, their state, and the person's corrections."""
