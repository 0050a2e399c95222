"""Training the goal model."""
