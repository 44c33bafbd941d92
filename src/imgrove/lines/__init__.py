"""Line drawings to skeletons: ink, straight segments, and how those join."""
