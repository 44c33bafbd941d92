"""Line drawings: their ink, its skeleton of straight segments, and the feature space on those."""
