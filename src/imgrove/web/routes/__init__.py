"""The HTTP routes, by what they are about. They use only the public API."""
