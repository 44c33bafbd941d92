"""Method `adaptive`: a mixture model whose distance is learned from the person's decisions."""
