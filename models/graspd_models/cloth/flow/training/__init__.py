"""Training the scene flow."""
