"""The page and its HTTP interface: a thin shell over the public API."""
