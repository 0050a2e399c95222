"""A module for each model, named as its proto is, whose `service(shelf)` gives its `Service`; and the gateway."""

STAGES = ("detection", "shape", "grasp")
"""What a plan needs."""
NAMES = (*STAGES, "embedding", "goal")
