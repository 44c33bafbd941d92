"""A library's copies: the evidence in its files, the groups, and the files that may go."""
