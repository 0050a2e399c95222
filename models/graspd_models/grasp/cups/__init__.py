"""A suction cup as a `Tool`."""
