"""Shape: each object's whole point cloud, from the part that the camera saw."""
