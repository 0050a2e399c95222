"""From frames to a scene: the support, the objects on it, and their ids."""
