"""Training the cloth descriptors."""
