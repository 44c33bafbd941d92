"""Which pictures are copies: by their thumbnails first, and then at full size."""
