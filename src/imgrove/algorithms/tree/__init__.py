"""The CF-tree that summarises a feature space, and nearest neighbours."""
