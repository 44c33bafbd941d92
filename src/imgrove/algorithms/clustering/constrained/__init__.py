"""Methods `constrained` and `hmrf`: clustering under links between images (Lai, 2013)."""
