"""An arm in a scene: where it can go, and what it would meet."""
