"""Files to pixels: scanning, decoding and thumbnails."""
