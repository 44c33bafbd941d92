"""Finding images: nearest neighbours, matching sets, and search with marks."""
